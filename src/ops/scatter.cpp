#include <fmt/core.h>

#include <algorithm>

#include "ops/operator.hpp"
#include "ops/runs.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// Arrays of one length. The index is in range wherever the mask holds.
struct Writes {
  Length length;
  Ref index;
  Ref mask;
  Fields values;
};

Writes checked_writes(const Length& target, Ref indices, Fields values, const Ref& mask,
                      std::string_view name, FaultKind kind = FaultKind::ScatterIndex) {
  Fields where{std::move(indices), mask ? mask : bool_literal(true)};
  // Before any broadcast, so that a bad index that the host knows throws now.
  const Ref index = convert(where[0], Type::I64);
  const Ref fits = index_fits(index, target);
  const Ref checked = make_check(fits, fits, index, length_value(target), kind);
  const Length length = conform(values, where, name);
  return {length, make_broadcast(index, length, name),
          make_broadcast(mask ? and_then(where[1], checked) : checked, length, name), std::move(values)};
}

Fields assign(Fields base, const Writes& writes) {
  for (std::size_t i = 0; i < base.size(); ++i) {
    base[i] =
        make_scatter(std::move(base[i]), writes.index, writes.values[i], writes.mask, ScatterOp::Assign);
  }
  return base;
}

/// Leaves one write for each index, so that an element made of several stores cannot mix two values.
Writes elect_winners(Writes writes, const Length& target) {
  const Type counter = counter_type(writes.length);
  const Ref candidate = convert(make_position(writes.length), counter);
  const Ref winners =
      make_scatter(make_undefined(counter, target), writes.index, candidate, writes.mask, ScatterOp::Assign);
  writes.mask = and_then(writes.mask, equals(make_read(winners, writes.index, writes.mask), candidate));
  return writes;
}

std::optional<ScatterOp> atomic_form(Op op, Type type) {
  if (is_half(type) || is_complex(type)) return std::nullopt;
  switch (op) {
    case Op::Minimum: return ScatterOp::Minimum;
    case Op::Maximum: return ScatterOp::Maximum;
    case Op::BitAnd: return ScatterOp::And;
    case Op::BitOr: return ScatterOp::Or;
    case Op::Add: return size_of(type) >= 4 ? std::optional(ScatterOp::Add) : std::nullopt;
    case Op::BitXor: return size_of(type) >= 4 ? std::optional(ScatterOp::Xor) : std::nullopt;
    default: return std::nullopt;
  }
}

/// Sorts the writes by index and combines each run, which leaves one write for each index.
Writes combine_by_sorting(const Fields& base, const Length& target, const Writes& writes,
                          const Operator& op) {
  // Writes that are masked out get the index one past the end, and a run each.
  const Type key_type = target.bound < Index{1} << 32 ? Type::U32 : Type::U64;
  const Ref unused = integer_argument(target.bound, key_type);
  const auto [keys, values] = sort_by_key({choose(writes.mask, convert(writes.index, key_type), unused)},
                                          choose(writes.mask, writes.values, zeros_like(writes.values)), {});
  const Ref used = differs(keys.front(), unused);
  const Ref heads = run_heads(keys, writes.length, {}, op.name()) | negation(used);
  const Ref tails = run_tails(keys, writes.length, {}, op.name()) & used;
  const Fields totals = running_totals(op, heads, values, writes.length);
  const Ref index = convert(keys.front(), Type::I64);
  return {writes.length, index, tails, choose(tails, op(read(base, index, tails), totals), totals)};
}

}  // namespace

Fields scatter(Fields base, Ref indices, Fields values, Ref mask) {
  const Length target = conform(base, "scatter");
  const bool one_store = base.size() == 1 && size_of(type_of(base.front())) <= 8;
  const bool can_tear = !one_store && std::any_of(values.begin(), values.end(), is_array);
  const Writes writes = checked_writes(target, std::move(indices), std::move(values), mask, "scatter");
  return assign(std::move(base), can_tear ? elect_winners(writes, target) : writes);
}

Fields scatter_reduce(Fields base, Ref indices, Fields values, Callable op, Ref mask) {
  constexpr std::string_view name = "scatter_reduce";
  const Length target = conform(base, name);
  const Writes writes = checked_writes(target, std::move(indices), std::move(values), mask, name);
  const Operator combine(op, base, name);
  Fields result;
  for (std::size_t i = 0; i < combine.recognised().size(); ++i) {
    const std::optional<ScatterOp> form = atomic_form(combine.recognised()[i], type_of(base[i]));
    if (!form) break;
    result.push_back(make_scatter(base[i], writes.index, writes.values[i], writes.mask, *form));
  }
  return result.size() == base.size() ? result
                                      : assign(base, combine_by_sorting(base, target, writes, combine));
}

Fields overwrite(Fields base, Index offset, Fields values) {
  const Length target = conform(base, "write");
  const Length length = conform(values, "write");
  if (offset < 0 || offset > target.bound - (length.device ? 0 : length.bound)) {
    throw ShapeError(fmt::format(
        "write: {}{} elements from offset {} do not fit in a vector of length {}{}; "
        "slice them, or use concat to grow it",
        length.device ? "up to " : "", length.bound, offset, target.device ? "at most " : "", target.bound));
  }
  const Ref begin = integer_argument(offset);
  const Ref end = begin + length_value(length);
  const Ref n = length_value(target);
  const Ref fits = guarded(bool_literal(true), at_most(end, n), end, n, FaultKind::WriteEnd);
  return assign(std::move(base),
                {length, begin + make_position(length), make_broadcast(fits, length, "write"), values});
}

Fields overwrite_one(Fields base, Index position, Fields value) {
  const Length target = conform(base, "set");
  if (position < 0 || position >= target.bound) {
    throw IndexError(
        fmt::format("set: index {} is out of range for a vector of length {}{}; use concat to grow it",
                    position, target.device ? "at most " : "", target.bound));
  }
  return assign(std::move(base),
                checked_writes(target, integer_argument(position), std::move(value), {}, "set"));
}

Ref bincount(Ref indices, Index bins) {
  constexpr std::string_view name = "bincount";
  const Length target = host_length(bins, name);
  const Writes writes =
      checked_writes(target, std::move(indices), {integer_literal(1)}, {}, name, FaultKind::BinIndex);
  return make_scatter(make_broadcast(integer_literal(0), target, name), writes.index, writes.values.front(),
                      writes.mask, ScatterOp::Add);
}

}  // namespace fusevec::detail
