// Reductions of numbers and records. `over` is nothing for the whole array, or the axes.

#include "graph/monoid.hpp"
#include "graph/trace.hpp"
#include "ops/elementwise.hpp"
#include "ops/order.hpp"
#include "ops/reducer.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// Whether `a` is further than `b` in the direction of `op`. NaN is furthest.
Ref beyond(Op op, const Fields& a, const Fields& b) {
  return lexicographic(a, b, [op](const Ref& x, const Ref& y) {
    if (!is_float(type_of(x))) return apply(op == Op::Minimum ? Op::Less : Op::Greater, x, y);
    return negation(apply(op == Op::Minimum ? Op::GreaterEqual : Op::LessEqual, x, y) | apply(Op::IsNan, y));
  });
}

Fields least_extreme(Op op, const Fields& like) {
  return for_fields(like, [op](const Ref& field) { return identity_of(op, type_of(field)); });
}

template <class... Axes>
Fields reduced(Fields x, const Fields& init, Callable op, Axes... over) {
  const Reducer reducer(x, over..., "reduce");
  for (const Ref& field : init) require_closed(field, "reduce");
  const Operator combine(op, x, "reduce");
  return reducer.finish(combine.after(init, reducer.by(combine.monoid(), combine.state_of(x))));
}

template <class... Axes>
Ref summed(Fields x, Axes... over) {
  const Reducer reducer(x, over..., "sum");
  const Type type = type_of(x.front());
  Ref total = reducer.by(Op::Add, x.front());
  // The identity is -0, but a sum of nothing is +0.
  return reducer.finish(is_integer(type) ? total : apply(Op::Add, std::move(total), zero_literal(type)));
}

template <class... Axes>
Ref multiplied(Fields x, Axes... over) {
  const Reducer reducer(x, over..., "product");
  const Type type = type_of(x.front());
  if (!is_complex(type)) return reducer.finish(reducer.by(Op::Multiply, x.front()));
  // 1 + 0i is no exact identity, so this goes the way of any other operator.
  const auto multiply = [](void*, Fields&& sides) { return Fields{apply(Op::Multiply, sides[0], sides[1])}; };
  const Operator combine({nullptr, multiply}, x, "product");
  Monoid monoid = combine.monoid();
  monoid.commutative = true;
  const Fields state = reducer.by(monoid, combine.state_of(x));
  return reducer.finish(choose(state[0], state[1], real_literal(1, type)));
}

template <class... Axes>
Fields furthest(Op op, Fields x, Axes... over) {
  const Reducer reducer(x, over..., op == Op::Minimum ? "min" : "max");
  const auto combine = [op](const Fields& a, const Fields& b) { return choose(beyond(op, b, a), b, a); };
  Fields best = x.size() == 1 ? Fields{cast(reducer.by(op, widen(x.front())), type_of(x.front()))}
                              : reducer.by({least_extreme(op, x), combine}, x);
  if (x.size() > 1 && needs_derivative(x)) best = shared_among_ties(x, std::move(best), reducer.grouping());
  return reducer.finish(reducer.unless_empty(std::move(best)));
}

template <class... Axes>
Ref furthest_position(Op op, Fields x, Axes... over) {
  const Reducer reducer(x, over..., op == Op::Minimum ? "argmin" : "argmax");
  x = for_fields(std::move(x), widen);
  const Type counter = counter_type(reducer.count());
  // Ties go to the earlier position, which makes the operator commutative.
  const auto combine = [op, k = x.size()](const Fields& a, const Fields& b) {
    const Fields first = part(a, 0, k);
    const Fields second = part(b, 0, k);
    return choose(beyond(op, second, first) | (negation(beyond(op, first, second)) & below(b[k], a[k])), b,
                  a);
  };
  const Monoid monoid{joined(least_extreme(op, x), {identity_of(Op::Minimum, counter)}), combine, true};
  const Fields best = reducer.by(monoid, joined(x, {convert(reducer.position(), counter)}));
  return reducer.finish(reducer.unless_empty({convert(best.back(), Type::I64)})).front();
}

}  // namespace

Fields reduce(Fields x, Fields init, Callable op) { return reduced(std::move(x), init, op); }
Fields reduce(Fields x, Fields init, Callable op, Over over) { return reduced(std::move(x), init, op, over); }

Fields reduce_or(Fields x, Fields fallback, Callable op) {
  constexpr std::string_view name = "reduce_or";
  const Reducer reducer(x, name);
  for (const Ref& field : fallback) require_closed(field, name);
  const Operator combine(op, x, name);
  const Fields total = combine.elements_of(reducer.by(combine.monoid(), combine.state_of(x)));
  return choose(below(integer_literal(0), reducer.count_value()), total, fallback);
}

Ref sum(Ref x) { return summed({std::move(x)}); }
Ref sum(Ref x, Over over) { return summed({std::move(x)}, over); }
Ref product(Ref x) { return multiplied({std::move(x)}); }
Ref product(Ref x, Over over) { return multiplied({std::move(x)}, over); }
Fields extreme(Op op, Fields x) { return furthest(op, std::move(x)); }
Fields extreme(Op op, Fields x, Over over) { return furthest(op, std::move(x), over); }
Ref extreme_position(Op op, Fields x) { return furthest_position(op, std::move(x)); }
Ref extreme_position(Op op, Fields x, Over over) { return furthest_position(op, std::move(x), over); }

Ref dot(Ref x, Ref y) {
  Fields left{std::move(x)};
  conform(left, y, "dot");
  return sum(apply(Op::Multiply, std::move(left.front()), std::move(y)));
}

}  // namespace fusevec::detail
