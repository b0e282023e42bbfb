// Binary searches are loops on single values, so they fuse, and work inside callables.

#include "graph/trace.hpp"
#include "ops/order.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

enum class Goal { LowerBound, UpperBound, Presence };

// The steps depend on the length alone, so the searches of neighbouring needles go together, with no branch.
// Whatever the order answers, the range shrinks and stays inside the array.
Ref bisect(const Fields& sorted, const Length& length, const Fields& needle, const Order& order, bool upper,
           std::string_view name) {
  const Type type = counter_type(length);
  const Ref zero = integer_literal(0, type), one = integer_literal(1, type),
            n = convert(length_value(length), type);
  const auto lies_after = [&](const Ref& position, const Ref& when) {
    const Fields element = read(sorted, convert(position, Type::I64), when);
    return upper ? negation(order.before(needle, element)) : order.before(element, needle);
  };
  const Ref first = [&] {
    const Trace trace;
    const Ref low = trace.parameter(type), count = trace.parameter(type), half = shifted_right(count, 1);
    const Ref step = half & -convert(lies_after(low + half - one, bool_literal(true)), type);
    return make_loop(trace, {zero, n}, {low, count}, below(one, count), {low + step, count - half}, name)
        .front();
  }();
  const Ref some = below(zero, n);
  return convert(first + convert(and_then(some, lies_after(first, some)), type), Type::I64);
}

Ref search(Fields sorted, Fields needles, const Ordering& ordering, Goal goal, std::string_view name) {
  const Length length = conform(sorted, name);
  const Order order(ordering, sorted, name);
  const Ref n = length_value(length);
  const auto find_one = [&](const Fields& needle) -> Fields {
    const Ref position = bisect(sorted, length, needle, order, goal == Goal::UpperBound, name);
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
