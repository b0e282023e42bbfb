#include <fmt/core.h>

#include <algorithm>

#include "fusevec/detail/axes.hpp"
#include "graph/form.hpp"
#include "ops/derivatives.hpp"
#include "ops/writes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

Writes checked_writes(const Length& target, Ref indices, Fields& values, const Ref& mask,
                      std::string_view name, FaultKind kind = FaultKind::ScatterIndex) {
  Fields where{std::move(indices), mask ? mask : bool_literal(true)};
  // Before any broadcast, so that a bad index that the host knows throws now.
  const Ref index = convert(where[0], Type::I64);
  const Ref fits = index_fits(index, target);
  const Ref checked = make_check(fits, fits, index, length_value(target), kind);
  const Length length = conform(values, where, name);
  return {length, target, make_broadcast(index, length, name),
          make_broadcast(mask ? and_then(where[1], checked) : checked, length, name)};
}

/// Leaves one write for each index, so that an element made of several stores cannot mix two values.
Writes elect_winners(const Writes& writes) {
  const Type counter = counter_type(writes.length);
  const Ref candidate = convert(make_position(writes.length), counter);
  const Ref winners = writes.into(make_undefined(counter, writes.target), candidate, ScatterOp::Assign);
  return writes.only_where(equals(writes.spread(winners), candidate));
}

void require_vector(const Fields& base, std::string_view name) {
  if (!node(base.front()).shape || node(base.front()).shape->rank() <= 1) return;
  throw ShapeError(
      fmt::format("{}: one position needs rank 1, not the shape {}; use write(fv::at(i, j), values)", name,
                  text_of(form_of(base.front()))));
}

/// `conform` has taken rank 0 for rank 1.
Fields shaped_like(Fields x, const Ref& like) {
  return for_fields(std::move(x), [&](Ref field) { return with_shape_of(std::move(field), node(like)); });
}

std::string_view remedy_at(Index position, std::string_view past_the_end) {
  return position < 0 ? "to count from the end, use write(fv::at(...), values)" : past_the_end;
}

}  // namespace

Fields scatter(Fields base, Ref indices, Fields values, Ref mask) {
  const Length target = conform(base, "scatter");
  const bool one_store = base.size() == 1 && size_of(type_of(base.front())) <= 8;
  // A derivative must know which write has won.
  const bool needs_winners =
      needs_derivative(values) || (!one_store && std::any_of(values.begin(), values.end(), is_array));
  const Writes writes = checked_writes(target, std::move(indices), values, mask, "scatter");
  return (needs_winners ? elect_winners(writes) : writes).assigned(std::move(base), values);
}

Fields scatter_reduce(Fields base, Ref indices, Fields values, Callable op, Ref mask) {
  constexpr std::string_view name = "scatter_reduce";
  const Length target = conform(base, name);
  const Writes writes = checked_writes(target, std::move(indices), values, mask, name);
  return combined_into(base, writes, writes, values, Operator(op, base, name));
}

Fields overwrite(Fields base, Index offset, Fields values) {
  require_vector(base, "write");
  const Ref given = base.front();
  const Length target = conform(base, "write");
  const Length length = conform(values, "write");
  if (offset < 0 || offset > target.bound - (length.device ? 0 : length.bound)) {
    throw ShapeError(
        fmt::format("write: {}{} elements from offset {} do not fit in a vector of length {}{}; {}",
                    length.device ? "up to " : "", length.bound, offset, target.device ? "at most " : "",
                    target.bound, remedy_at(offset, "slice them, or use concat to grow it")));
  }
  const Ref begin = integer_argument(offset);
  const Ref end = begin + length_value(length);
  const Ref n = length_value(target);
  const Ref fits = guarded(bool_literal(true), at_most(end, n), end, n, FaultKind::WriteEnd);
  const Writes writes{length, target, begin + make_position(length), make_broadcast(fits, length, "write")};
  return shaped_like(writes.assigned(std::move(base), values), given);
}

Fields overwrite_one(Fields base, Index position, Fields value) {
  require_vector(base, "set");
  const Ref given = base.front();
  const Length target = conform(base, "set");
  if (position < 0 || position >= target.bound) {
    throw IndexError(fmt::format("set: index {} is out of range for a vector of length {}{}; {}", position,
                                 target.device ? "at most " : "", target.bound,
                                 remedy_at(position, "use concat to grow it")));
  }
  const Writes writes = checked_writes(target, integer_argument(position), value, {}, "set");
  return shaped_like(writes.assigned(std::move(base), value), given);
}

Ref bincount(Ref indices, Index bins) {
  constexpr std::string_view name = "bincount";
  const Length target = host_length(bins, name);
  Fields ones{integer_literal(1)};
  const Writes writes =
      checked_writes(target, flatten({std::move(indices)}).front(), ones, {}, name, FaultKind::BinIndex);
  return writes.into_zeros(ones.front(), ScatterOp::Add);
}

}  // namespace fusevec::detail
