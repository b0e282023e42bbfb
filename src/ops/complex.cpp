#include "ops/complex.hpp"

#include <fmt/core.h>

#include <numbers>

#include "graph/draft.hpp"

namespace fusevec::ops {
namespace {

struct Complex {
  Ref re;
  Ref im;
};

Complex split(const Ref& z) { return {operation(Op::Real, z), operation(Op::Imag, z)}; }
Ref join(const Complex& z) { return operation(Op::MakeComplex, z.re, z.im); }

Ref number(double value, const Ref& like) { return real_literal(value, type_of(like)); }
Ref is_zero(const Ref& x) { return equals(x, number(0, x)); }
Ref magnitude(const Ref& x) { return operation(Op::Abs, x); }
Ref modulus(const Complex& z) { return operation(Op::Hypot, z.re, z.im); }
Ref larger_part(const Complex& z) { return larger(magnitude(z.re), magnitude(z.im)); }
Complex scaled(const Complex& z, const Ref& factor) { return {z.re * factor, z.im * factor}; }
Complex times_i(const Complex& z) { return {-z.im, z.re}; }
Complex over_i(const Complex& z) { return {z.im, -z.re}; }

/// Whether a sum of a few numbers of this size may overflow.
Ref is_huge(const Ref& x) { return below(number(type_of(x) == Type::F32 ? 0x1p125 : 0x1p1021, x), x); }

/// An exact zero stays one, even when `large` has overflowed.
Ref times_unless_zero(const Ref& large, const Ref& x) { return choose(is_zero(x), x, large * x); }

Complex multiply(const Complex& z, const Complex& w) {
  return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}

// Smith's method: dividing through by the divisor's larger part squares nothing, so nothing overflows.
Complex divide(Complex z, Complex w) {
  const Ref scale =
      choose(is_huge(larger(larger_part(z), larger_part(w))), number(0.5, w.re), number(1, w.re));
  z = scaled(z, scale);
  w = scaled(w, scale);
  const Ref turn = below(magnitude(w.re), magnitude(w.im));
  const auto turned = [&](const Complex& x) {
    return Complex{choose(turn, x.im, x.re), choose(turn, -x.re, x.im)};
  };
  z = turned(z);
  w = turned(w);
  const Ref ratio = choose(is_zero(w.im), number(0, w.im), w.im / w.re);
  const Ref divisor = w.re + w.im * ratio;
  return {(z.re + z.im * ratio) / divisor, (z.im - z.re * ratio) / divisor};
}

Complex square_root(const Complex& z) {
  const Ref& like = z.re;
  const Ref huge = is_huge(larger_part(z));
  const Ref tiny = below(larger_part(z), number(type_of(like) == Type::F32 ? 0x1p-120 : 0x1p-1000, like));
  const auto factor = [&](double if_huge, double if_tiny) {
    return choose(huge, number(if_huge, like), choose(tiny, number(if_tiny, like), number(1, like)));
  };
  const Complex safe = scaled(z, factor(0.25, 0x1p60));
  const Ref major =
      operation(Op::Sqrt, (magnitude(safe.re) + modulus(safe)) * number(0.5, like)) * factor(2, 0x1p-30);
  const Ref minor =
      choose(is_zero(z.im) | operation(Op::IsInf, z.im), magnitude(z.im), magnitude(z.im) / (major + major));
  const Ref left = below(z.re, number(0, like));
  return {choose(left, minor, major), operation(Op::CopySign, choose(left, major, minor), z.im)};
}

Complex exponential(const Complex& z) {
  const Ref size = operation(Op::Exp, z.re);
  return {size * operation(Op::Cos, z.im), times_unless_zero(size, operation(Op::Sin, z.im))};
}

Complex logarithm(const Complex& z) {
  return {operation(Op::Log, modulus(z)), operation(Op::Atan2, z.im, z.re)};
}

Complex hyperbolic_sine(const Complex& z) {
  return {operation(Op::Sinh, z.re) * operation(Op::Cos, z.im),
          times_unless_zero(operation(Op::Cosh, z.re), operation(Op::Sin, z.im))};
}

Complex hyperbolic_cosine(const Complex& z) {
  return {operation(Op::Cosh, z.re) * operation(Op::Cos, z.im),
          times_unless_zero(operation(Op::Sinh, z.re), operation(Op::Sin, z.im))};
}

Complex hyperbolic_tangent(const Complex& z) {
  // Past 20 the real part has rounded to 1, and the squares below would soon overflow.
  const Ref limit = number(20, z.re);
  const Ref near = larger(smaller(z.re, limit), -limit);
  const Ref sine = operation(Op::Sinh, near);
  const Ref cosine = operation(Op::Cos, z.im);
  const Ref divisor = sine * sine + cosine * cosine;
  const Ref decay = operation(Op::Exp, number(2, z.re) * (magnitude(near) - magnitude(z.re)));
  return {choose(below(limit, magnitude(z.re)), near / limit, sine * operation(Op::Cosh, near) / divisor),
          operation(Op::Sin, z.im) * cosine / divisor * decay};
}

Complex power(const Complex& z, const Complex& w) {
  const Complex general = exponential(multiply(w, logarithm(z)));
  const Ref gives_one = is_zero(w.re) & is_zero(w.im);
  const Ref gives_zero = is_zero(z.re) & is_zero(z.im) & below(number(0, w.re), w.re);
  const Ref special = gives_one | gives_zero;
  return {choose(special, convert(gives_one, type_of(z.re)), general.re),
          choose(special, number(0, z.re), general.im)};
}

[[noreturn]] void refuse(Op op) {
  throw ValueError(fmt::format("{} does not take complex numbers; apply it to real(z), imag(z) or abs(z)",
                               display_name(info(op).name)));
}

}  // namespace

Ref complex_operation(Op op, const Ref& z) {
  const Complex a = split(z);
  switch (op) {
    case Op::Real: return a.re;
    case Op::Imag: return a.im;
    case Op::Abs: return modulus(a);
    case Op::IsNan:
    case Op::IsInf: return operation(op, a.re) | operation(op, a.im);
    case Op::IsFinite: return operation(op, a.re) & operation(op, a.im);
    case Op::Negate: return join({-a.re, -a.im});
    case Op::Sqrt: return join(square_root(a));
    case Op::Rsqrt: return join(divide({number(1, a.re), number(0, a.re)}, square_root(a)));
    case Op::Exp: return join(exponential(a));
    case Op::Log: return join(logarithm(a));
    case Op::Log10: return join(scaled(logarithm(a), number(std::numbers::log10e, a.re)));
    case Op::Sinh: return join(hyperbolic_sine(a));
    case Op::Cosh: return join(hyperbolic_cosine(a));
    case Op::Tanh: return join(hyperbolic_tangent(a));
    case Op::Sin: return join(over_i(hyperbolic_sine(times_i(a))));
    case Op::Cos: return join(hyperbolic_cosine(times_i(a)));
    case Op::Tan: return join(over_i(hyperbolic_tangent(times_i(a))));
    default: refuse(op);
  }
}

Ref complex_operation(Op op, const Ref& z, const Ref& w) {
  const Complex a = split(z);
  const Complex b = split(w);
  switch (op) {
    case Op::Add:
    case Op::Subtract: return join({operation(op, a.re, b.re), operation(op, a.im, b.im)});
    case Op::Multiply: return join(multiply(a, b));
    case Op::Divide: return join(divide(a, b));
    case Op::Pow: return join(power(a, b));
    case Op::Equal: return equals(a.re, b.re) & equals(a.im, b.im);
    case Op::NotEqual: return differs(a.re, b.re) | differs(a.im, b.im);
    default: refuse(op);
  }
}

}  // namespace fusevec::ops
