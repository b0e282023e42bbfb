#include "graph/arithmetic.hpp"

namespace fusevec::graph {

Ref shifted_left(Ref a, int bits) {
  const Type type = type_of(a);
  return operation(Op::ShiftLeft, std::move(a), integer_literal(bits, type));
}

Ref shifted_right(Ref a, int bits) {
  Ref count = integer_literal(bits, type_of(a));
  return operation(Op::ShiftRight, std::move(a), std::move(count));
}

Fields choose(const Ref& condition, Fields a, const Fields& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = choose(condition, std::move(a[i]), b[i]);
  return a;
}

Ref in_range(Ref a, Ref end) {
  return below(convert(std::move(a), Type::U64), convert(std::move(end), Type::U64));
}

Ref in_closed_range(Ref a, Ref end) {
  return at_most(convert(std::move(a), Type::U64), convert(std::move(end), Type::U64));
}

Ref guarded(Ref x, Ref ok, Ref value, Ref limit, FaultKind kind) {
  if (host_integer(ok) == 1) return x;
  Ref zero = zero_literal(type_of(x));
  return make_check(choose(ok, std::move(x), std::move(zero)), ok, std::move(value), std::move(limit), kind);
}

}  // namespace fusevec::graph
