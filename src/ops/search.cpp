// Binary searches are loops on single values, so they fuse, and work inside callables.

#include "graph/trace.hpp"
#include "ops/order.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

enum class Goal { LowerBound, UpperBound, Presence };

// Whatever the order answers, the range shrinks and its middle stays inside the array.
Ref bisect(const Fields& sorted, const Ref& n, const Fields& needle, const Order& order, bool upper) {
  const Trace trace;
  const Ref low = trace.parameter(Type::I64);
  const Ref high = trace.parameter(Type::I64);
  const Ref middle = shifted_right(low + high, 1);
  const Fields element = read(sorted, middle, bool_literal(true));
  const Ref to_right = upper ? negation(order.before(needle, element)) : order.before(element, needle);
  const Fields next = choose(to_right, {middle + integer_literal(1), high}, {low, middle});
  return make_loop(trace, {integer_literal(0), n}, {low, high}, below(low, high), next).front();
}

Ref search(Fields sorted, Fields needles, const Ordering& ordering, Goal goal, std::string_view name) {
  const Length length = conform(sorted, name);
  const Order order(ordering, sorted, name);
  const Ref n = length_value(length);
  const auto find_one = [&](const Fields& needle) -> Fields {
    const Ref position = bisect(sorted, n, needle, order, goal == Goal::UpperBound);
    if (goal != Goal::Presence) return {within(position, {0, length.bound})};
    const Ref inside = below(position, n);
    return {and_then(inside, negation(order.before(needle, read(sorted, position, inside))))};
  };
  return at_each(std::move(needles), find_one, name).front();
}

}  // namespace

Ref lower_bound(Fields sorted, Fields needles, Ordering order) {
  return search(std::move(sorted), std::move(needles), order, Goal::LowerBound, "lower_bound");
}

Ref upper_bound(Fields sorted, Fields needles, Ordering order) {
  return search(std::move(sorted), std::move(needles), order, Goal::UpperBound, "upper_bound");
}

Ref binary_search(Fields sorted, Fields needles, Ordering order) {
  return search(std::move(sorted), std::move(needles), order, Goal::Presence, "binary_search");
}

}  // namespace fusevec::detail
