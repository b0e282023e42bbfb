// The floored remainder, and powers of integers.

#include "graph/derivative.hpp"
#include "graph/trace.hpp"
#include "ops/elementwise.hpp"
#include "ops/shapes.hpp"

namespace fusevec::detail {

using namespace ops;

Ref floored_modulo(Ref a, Ref b) {
  broadcast_each("mod", a, b);
  const Type type = type_of(a);
  a = widen(std::move(a));
  b = widen(std::move(b));
  const Ref zero = zero_literal(type_of(a)), rest = a % b;
  const Ref floored = choose(differs(below(rest, zero), below(b, zero)), rest + b, rest);
  if (!is_float(type)) return choose(equals(rest, zero) | equals(b, zero), zero, floored);
  const Ref signed_zero = differentiated_as(operation(Op::CopySign, zero, b), rest);
  return convert(choose(equals(rest, zero), signed_zero, floored), type);
}

Ref integer_power(Ref base, Ref exponent) {
  const Type type = type_of(base);
  const Ref zero = zero_literal(type), one = integer_literal(1, type);
  if (is_signed(type)) {
    exponent = guarded(exponent, at_most(zero, exponent), convert(exponent, Type::I64), integer_literal(0),
                       FaultKind::NegativePower);
  }
  const auto by_squaring = [&](const Fields& given) {
    const Trace trace;
    const Fields init{one, given[0], given[1]}, state = trace.parameters(init);
    const Ref &product = state[0], &square = state[1], &bits = state[2];
    const Fields next{choose(differs(bits & one, zero), product * square, product), square * square,
                      operation(Op::ShiftRight, bits, one)};
    return Fields{make_loop(trace, init, state, differs(bits, zero), next, "ipow").front()};
  };
  return at_each({std::move(base), std::move(exponent)}, by_squaring, "ipow").front();
}

}  // namespace fusevec::detail
