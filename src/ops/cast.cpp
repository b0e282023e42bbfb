#include <fmt/core.h>

#include <cmath>

#include "graph/interval.hpp"
#include "ops/elementwise.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// A double that rounds to a 16-bit float as the integer would: bits that do not fit leave a trace.
Ref integer_as_double(const Ref& a) {
  const Type type = type_of(a);
  if (size_of(type) < 8) return convert(a, Type::F64);
  const Ref low_bits = integer_literal(0x7ff, type);
  const Ref sticky = (a | ((a & low_bits) + low_bits)) & integer_literal(~Index{0x7ff}, type);
  const Ref rounded = convert(a, Type::F64);
  const Ref exact = below(operation(Op::Abs, rounded), real_literal(0x1p53, Type::F64));
  return choose(exact, rounded, convert(sticky, Type::F64));
}

Ref to_half(Ref a, Type to) {
  if (is_float(type_of(a))) return convert(std::move(a), to);
  // F32 is exact for every integer that a half does not take to infinity.
  if (to == Type::F16 || size_of(type_of(a)) <= 2) return convert(convert(std::move(a), Type::F32), to);
  return convert(integer_as_double(a), to);
}

/// Bits of magnitude: the type's values are below 2 to this power.
int digits(Type type) { return type == Type::Bool ? 1 : 8 * size_of(type) - (is_signed(type) ? 1 : 0); }

Ref integer_fits(const Ref& a, Type to) {
  const Type from = type_of(a);
  Ref fits = bool_literal(true);
  if (is_signed(from) && (!is_signed(to) || digits(to) < digits(from))) {
    fits = at_most(integer_literal(is_signed(to) ? range_of(to).low : 0, from), a);
  }
  if (digits(to) >= digits(from)) return fits;
  return fits & at_most(a, integer_literal(range_of(to).high, from));
}

Ref float_fits_integer(const Ref& a, Type to) {
  const double end = std::ldexp(1.0, digits(to));
  const Ref whole = operation(Op::Trunc, a);
  return at_most(real_literal(is_signed(to) ? -end : 0, type_of(a)), whole) &
         below(whole, real_literal(end, type_of(a)));
}

Ref fits(const Ref& a, const Ref& result) {
  const bool from_float = is_float(type_of(a));
  const Type to = type_of(result);
  if (!is_float(to)) return from_float ? float_fits_integer(a, to) : integer_fits(a, to);
  const Ref finite = operation(Op::IsFinite, widen(result));
  return from_float ? finite | negation(operation(Op::IsFinite, a)) : finite;
}

Ref cast_parts(const Ref& a, Type to, Ref (*cast_part)(Ref, Type)) {
  const Type type = part_type(to);
  if (!is_complex(type_of(a))) return operation(Op::MakeComplex, cast_part(a, type), zero_literal(type));
  return operation(Op::MakeComplex, cast_part(operation(Op::Real, a), type),
                   cast_part(operation(Op::Imag, a), type));
}

[[noreturn]] void refuse_complex(Type to) {
  throw ValueError(fmt::format(
      "cast: a complex number does not convert to {}; take real(z), imag(z) or abs(z) first", info(to).name));
}

}  // namespace

Ref cast(Ref a, Type to) {
  const Type from = type_of(a);
  if (from == to) return a;
  if (is_complex(to)) return cast_parts(a, to, cast);
  if (is_complex(from)) {
    if (to != Type::Bool) refuse_complex(to);
    return apply(Op::NotEqual, std::move(a), zero_literal(from));
  }
  return is_half(to) ? to_half(widen(std::move(a)), to) : convert(widen(std::move(a)), to);
}

Ref checked_cast(Ref a, Type to) {
  if (type_of(a) == to) return a;
  if (is_complex(to)) return cast_parts(a, to, checked_cast);
  if (is_complex(type_of(a))) refuse_complex(to);
  a = widen(std::move(a));
  const Type from = type_of(a);
  const Ref result = cast(a, to);
  const Ref shown = is_float(from) ? bit_cast(convert(a, Type::F64), Type::I64) : convert(a, Type::I64);
  return guarded(result, fits(a, result), shown, integer_literal(cast_code(from, to)), FaultKind::CastRange);
}

Ref bit_cast(Ref a, Type to) {
  const Type from = type_of(a);
  if (size_of(from) != size_of(to)) {
    throw ValueError(fmt::format("bit_cast: {} and {} differ in size; use cast to convert the value",
                                 info(from).name, info(to).name));
  }
  // A bool must stay 0 or 1, since indices are proved in range by it.
  if (to == Type::Bool) return convert(std::move(a), to);
  return conversion(Op::BitCast, std::move(a), to);
}

}  // namespace fusevec::detail
