// Reductions of masks.

#include "graph/monoid.hpp"
#include "ops/order.hpp"
#include "ops/reducer.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// True where an element comes before the one on its left.
Ref descents(Fields x, const Ordering& ordering, std::string_view name) {
  const Length length = conform(x, name);
  const Order order(ordering, x, name);
  const Ref falls = order.before(x, neighbours(x, false));
  // The first element is its own neighbour, which the built-in order puts no earlier.
  return order.built_in() ? falls : and_then(negation(is_first(length)), falls);
}

/// Reduces the mask as integers, which vectorise better than bools.
Ref reduced_along(Op op, Ref mask, Over over, std::string_view name) {
  Fields own{std::move(mask)};
  const Reducer reducer(own, over, name);
  return reducer.finish(
      reducer.by(op, convert(own.front(), op == Op::Add ? counter_type(reducer.count()) : Type::U8)));
}

}  // namespace

Ref count(Ref mask, Over over) {
  return convert(reduced_along(Op::Add, std::move(mask), over, "count"), Type::I64);
}
Ref any(Ref mask, Over over) {
  return convert(reduced_along(Op::BitOr, std::move(mask), over, "any"), Type::Bool);
}
Ref all(Ref mask, Over over) {
  return convert(reduced_along(Op::BitAnd, std::move(mask), over, "all"), Type::Bool);
}

Ref count(Ref mask) { return make_count(std::move(mask)); }
Ref any(Ref mask) { return reduce_by(Op::BitOr, std::move(mask), "any"); }
Ref all(Ref mask) { return reduce_by(Op::BitAnd, std::move(mask), "all"); }

Ref find(Ref mask) {
  const Length length = length_of(mask);
  const Type counter = counter_type(length);
  const Ref candidates =
      choose(mask, convert(make_position(length), counter), identity_of(Op::Minimum, counter));
  const Ref first =
      smaller(convert(reduce_by(Op::Minimum, candidates, "find"), Type::I64), length_value(length));
  return bounded_length(first, length.bound, length.inherited).device;
}

Ref is_partitioned(Ref mask) { return all(negation(mask) | make_neighbour(mask, false)); }
Ref partition_point(Ref mask) { return find(negation(std::move(mask))); }
Ref is_sorted(Fields x, Ordering order) { return negation(any(descents(std::move(x), order, "is_sorted"))); }
Ref is_sorted_until(Fields x, Ordering order) {
  return find(descents(std::move(x), order, "is_sorted_until"));
}

}  // namespace fusevec::detail
