// Reductions of numbers and records.

#include "graph/monoid.hpp"
#include "graph/trace.hpp"
#include "ops/elementwise.hpp"
#include "ops/operator.hpp"
#include "ops/order.hpp"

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

/// Throws at once if the host knows that the array is empty.
Fields unless_empty(Fields result, const Length& length, std::string_view name) {
  const Ref n = length_value(length);
  const Ref ok = below(integer_literal(0), n);
  const Ref code = integer_literal(operation_code(name));
  return for_fields(std::move(result), [&](Ref field) {
    return guarded(std::move(field), ok, n, code, FaultKind::EmptyExtreme);
  });
}

// Chan's merge of (count, mean, sum of squared deviations).
Fields merge_moments(const Fields& a, const Fields& b) {
  const Ref count = a[0] + b[0];
  const Ref share = b[0] / larger(count, real_literal(1, type_of(count)));
  const Ref delta = b[1] - a[1];
  // The weight is zero against the identity, and comes first so that a huge delta cannot overflow.
  return {count, a[1] + delta * share, a[2] + b[2] + a[0] * share * delta * delta};
}

}  // namespace

Fields reduce(Fields x, Fields init, Callable op) {
  const Length length = conform(x, "reduce");
  for (const Ref& field : init) require_closed(field, "reduce");
  const Operator combine(op, x, "reduce");
  return combine.after(init, reduce_by(combine.monoid(), combine.state_of(x), length, "reduce"));
}

Ref sum(Ref x) {
  const Type type = type_of(x);
  Ref total = reduce_by(Op::Add, std::move(x), "sum");
  // The identity is -0, but a sum of nothing is +0.
  return is_integer(type) ? total : apply(Op::Add, std::move(total), zero_literal(type));
}

Ref product(Ref x) {
  if (!is_complex(type_of(x))) return reduce_by(Op::Multiply, std::move(x), "product");
  // 1 + 0i is no exact identity, so this goes the way of any other operator.
  const auto multiply = [](void*, Fields&& sides) { return Fields{apply(Op::Multiply, sides[0], sides[1])}; };
  const Operator combine({nullptr, multiply}, {x}, "product");
  Monoid monoid = combine.monoid();
  monoid.commutative = true;
  const Fields state = reduce_by(monoid, combine.state_of({x}), length_of(x), "product");
  return choose(state[0], state[1], real_literal(1, type_of(x)));
}

Ref mean(Ref x) {
  const Type type = type_of(x);
  const Ref n = convert(length(x), is_complex(type) ? part_type(type) : type);
  const Ref total = sum(std::move(x));
  if (!is_complex(type)) return total / n;
  return operation(Op::MakeComplex, operation(Op::Real, total) / n, operation(Op::Imag, total) / n);
}

Ref variance(Ref x) {
  const Type type = type_of(x);
  if (is_complex(type)) return variance(operation(Op::Real, x)) + variance(operation(Op::Imag, x));
  const Ref zero = zero_literal(type);
  const Ref deviation = x * zero;  // NaN where x is not finite
  const Fields moments = reduce_by({{zero, zero, zero}, merge_moments, true},
                                   {real_literal(1, type), x, deviation}, length_of(x), "variance");
  return moments[2] / convert(length(x), type);
}

Fields extreme(Op op, Fields x) {
  const std::string_view name = op == Op::Minimum ? "min" : "max";
  const Length length = conform(x, name);
  if (x.size() == 1) {
    return unless_empty({cast(reduce_by(op, widen(x.front()), name), type_of(x.front()))}, length, name);
  }
  const auto combine = [op](const Fields& a, const Fields& b) { return choose(beyond(op, b, a), b, a); };
  return unless_empty(reduce_by({least_extreme(op, x), combine}, x, length, name), length, name);
}

Ref extreme_position(Op op, Fields x) {
  const std::string_view name = op == Op::Minimum ? "argmin" : "argmax";
  const Length length = conform(x, name);
  x = for_fields(std::move(x), widen);
  const Type counter = counter_type(length);
  // Ties go to the earlier position, which makes the operator commutative.
  const auto combine = [op, k = x.size()](const Fields& a, const Fields& b) {
    const Fields first = part(a, 0, k);
    const Fields second = part(b, 0, k);
    return choose(beyond(op, second, first) | (negation(beyond(op, first, second)) & below(b[k], a[k])), b,
                  a);
  };
  const Monoid monoid{joined(least_extreme(op, x), {identity_of(Op::Minimum, counter)}), combine, true};
  const Fields best = reduce_by(monoid, joined(x, {convert(make_position(length), counter)}), length, name);
  return unless_empty({convert(best.back(), Type::I64)}, length, name).front();
}

}  // namespace fusevec::detail
