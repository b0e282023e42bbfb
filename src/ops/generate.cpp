#include "ops/elementwise.hpp"

namespace fusevec::detail {

using namespace ops;

Fields full(Ref n, Fields value) {
  check_record(value);
  return broadcast(std::move(value), checked_length(n, "full"), "full");
}

Ref iota(Ref n) { return make_position(checked_length(n, "iota")); }

Ref sequence(Ref n, Ref start, Ref step) {
  const Type type = type_of(start);
  // A 16-bit float cannot count far, so it is rounded once, at the end.
  start = widen(std::move(start));
  const Ref position = cast(make_position(checked_length(n, "sequence")), type_of(start));
  return cast(apply(Op::Add, start, apply(Op::Multiply, position, widen(std::move(step)))), type);
}

Ref linspace(Ref first, Ref last, Ref n) {
  const Type type = type_of(first);
  if (is_complex(type)) {
    const auto line = [&](Op part) { return linspace(operation(part, first), operation(part, last), n); };
    return operation(Op::MakeComplex, line(Op::Real), line(Op::Imag));
  }
  const Length length = checked_length(n, "linspace");
  const Ref position = make_position(length);
  const Ref steps = larger(length_value(length) - integer_literal(1), integer_literal(1));
  const Ref start = cast(first, Type::F64);
  const Ref step = (cast(last, Type::F64) - start) / convert(steps, Type::F64);
  return choose(equals(position, steps), last, cast(convert(position, Type::F64) * step + start, type));
}

Fields tabulate(Ref n, Callable f) {
  return call_at_each(f, {make_position(checked_length(n, "tabulate"))}, {}, "tabulate");
}

}  // namespace fusevec::detail
