// Sorted arrays as multisets: the k-th of some equal elements in one pairs with the k-th in the other.

#include "fusevec/detail/keys.hpp"
#include "graph/derivative.hpp"
#include "ops/operator.hpp"
#include "ops/order.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// For each element of `x`, how many of `y` come before it. A merge finds that in linear time.
Ref lower_bounds(const Fields& x, const Fields& y, const Ordering& ordering, std::string_view name) {
  const Length length = length_of(x.front());
  const Type counter = counter_type(add_lengths(length, length_of(y.front()), name));
  const Ref sources =
      merge_by_key(x, y, {convert(make_position(length), counter)}, {integer_literal(-1, counter)}, ordering)
          .second.front();
  const Ref source = convert(sources, Type::I64), merged = make_position(length_of(sources));
  const Ref zeros = make_broadcast(zero_literal(counter), length, name);
  return convert(make_scatter(zeros, source, convert(merged - source, counter),
                              in_range(source, length_value(length)), ScatterOp::Assign),
                 Type::I64);
}

/// Whether each element of `x` pairs with one of `y`.
Ref is_paired(Fields x, Fields y, const Ordering& ordering, std::string_view name) {
  x = for_fields(std::move(x), without_derivative);
  y = for_fields(std::move(y), without_derivative);
  const Length length = conform(x, name), other = conform(y, name);
  const Order order(ordering, x, name);
  const Ref position = make_position(length),
            heads = or_else(is_first(length), order.before(neighbours(x, false), x));
  const Ref start = choose(heads, position, integer_literal(0));
  const Ref run_start = scan_by(fieldwise({Op::Maximum}, {start}), {start}, length, name).inclusive.front();
  const Ref partner = lower_bounds(x, y, ordering, name) + (position - run_start);
  const Ref exists = in_range(partner, length_value(other));
  return and_then(exists, negation(order.before(x, read(y, partner, exists, AtMostOnce))));
}

Fields unpaired(const Fields& x, const Fields& y, const Ordering& ordering, std::string_view name) {
  return filter(x, negation(is_paired(x, y, ordering, name)));
}

}  // namespace

Fields set_union(Fields x, Fields y, Ordering order) {
  return merge(x, unpaired(y, x, order, "set_union"), order);
}

Fields set_intersection(Fields x, Fields y, Ordering order) {
  return filter(x, is_paired(x, std::move(y), order, "set_intersection"));
}

Fields set_difference(Fields x, Fields y, Ordering order) { return unpaired(x, y, order, "set_difference"); }

Fields set_symmetric_difference(Fields x, Fields y, Ordering order) {
  constexpr std::string_view name = "set_symmetric_difference";
  return merge(unpaired(x, y, order, name), unpaired(y, x, order, name), order);
}

}  // namespace fusevec::detail
