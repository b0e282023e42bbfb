#include "ops/elementwise.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// 2 where `risky`, else 1. A line is worked at half scale if it spans more than the largest number.
Ref line_scale(const Ref& risky, const Ref& like) {
  return choose(risky, real_like(2, like), real_like(1, like));
}

}  // namespace

Fields full(Ref n, Fields value) {
  check_record(value);
  return broadcast(std::move(value), checked_length(n, "full"), "full");
}

Ref iota(Ref n) { return make_position(checked_length(n, "iota")); }

Ref sequence(Ref n, Ref start, Ref step) {
  const Type type = type_of(start);
  if (is_complex(type))
    return by_parts([&](const Ref& a, const Ref& b) { return sequence(n, a, b); }, start, step);
  // A 16-bit float cannot count far, so it is rounded once, at the end.
  start = widen(std::move(start));
  step = widen(std::move(step));
  const Ref position = cast(make_position(checked_length(n, "sequence")), type_of(start));
  if (!is_float(type)) return start + position * step;
  const Ref large = real_like(0x1p64, start);
  const Ref scale =
      line_scale(below(large, smaller(operation(Op::Abs, start), operation(Op::Abs, step))), start);
  return cast((start / scale + position * (step / scale)) * scale, type);
}

Ref linspace(Ref first, Ref last, Ref n) {
  const Type type = type_of(first);
  if (is_complex(type))
    return by_parts([&](const Ref& a, const Ref& b) { return linspace(a, b, n); }, first, last);
  const Length length = checked_length(n, "linspace");
  const Ref position = make_position(length);
  const Ref steps = larger(length_value(length) - integer_literal(1), integer_literal(1));
  const Ref from = cast(first, Type::F64);
  const Ref to = cast(last, Type::F64);
  const Ref scale = line_scale(operation(Op::IsInf, to - from), from);
  const Ref step = (to / scale - from / scale) / convert(steps, Type::F64);
  const Ref value = (convert(position, Type::F64) * step + from / scale) * scale;
  return choose(equals(position, steps), last,
                choose(equals(position, integer_literal(0)), first, cast(value, type)));
}

Fields tabulate(Ref n, Callable f) {
  return call_at_each(f, {make_position(checked_length(n, "tabulate"))}, {}, "tabulate");
}

}  // namespace fusevec::detail
