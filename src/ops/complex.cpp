#include "ops/complex.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "graph/derivative.hpp"
#include "graph/draft.hpp"
#include "ops/elementwise.hpp"

namespace fusevec::ops {
namespace {

struct Complex {
  Ref re;
  Ref im;
};

Complex split(const Ref& z) { return {operation(Op::Real, z), operation(Op::Imag, z)}; }
Ref join(const Complex& z) { return operation(Op::MakeComplex, z.re, z.im); }

Ref is_zero(const Ref& x) { return equals(x, real_like(0, x)); }
Ref magnitude(const Ref& x) { return operation(Op::Abs, x); }
Ref modulus(const Complex& z) { return operation(Op::Hypot, z.re, z.im); }
Ref larger_part(const Complex& z) { return larger(magnitude(z.re), magnitude(z.im)); }
Complex scaled(const Complex& z, const Ref& factor) { return {z.re * factor, z.im * factor}; }
Complex times_i(const Complex& z) { return {-z.im, z.re}; }
Complex over_i(const Complex& z) { return {z.im, -z.re}; }

/// Whether a number is so large that a sum of a few may overflow, or so small that a product loses digits.
class Extremes {
 public:
  static constexpr double down = 0.25;
  static constexpr double up = 0x1p60;

  explicit Extremes(const Complex& z) : size_(larger_part(z)) {
    const bool single = type_of(size_) == Type::F32;
    huge_ = below(real_like(single ? 0x1p125 : 0x1p1021, size_), size_);
    tiny_ = below(size_, real_like(single ? 0x1p-100 : 0x1p-960, size_));
  }

  Ref pick(double if_huge, double if_tiny, double otherwise = 1) const {
    return choose(huge_, real_like(if_huge, size_),
                  choose(tiny_, real_like(if_tiny, size_), real_like(otherwise, size_)));
  }
  /// What brings the number clear of both.
  Ref scale() const { return pick(down, up); }

 private:
  Ref size_;
  Ref huge_;
  Ref tiny_;
};

/// Splits e^x, or sinh or cosh of x, into factors. The whole may overflow where its product with a sine fits.
class Growth {
 public:
  /// `reach` is how far x has gone in the direction of overflow.
  Growth(const Ref& x, const Ref& reach) {
    const bool single = type_of(x) == Type::F32;
    const double step = single ? 64 : 512;
    const double limit = single ? 88 : 709;
    const Ref once = below(real_like(limit, x), reach);
    const Ref twice = below(real_like(limit + step, x), reach);
    const Ref taken =
        choose(twice, real_like(2 * step, x), choose(once, real_like(step, x), real_like(0, x)));
    rest_ = differentiated_as(operation(Op::CopySign, magnitude(x) - taken, x), x);
    first_ = choose(once, real_like(std::exp(step), x), real_like(1, x));
    second_ = choose(twice, real_like(std::exp(step), x), real_like(1, x));
  }

  /// What is left of x.
  const Ref& rest() const { return rest_; }
  /// `z`, made from the rest, with the other factors.
  Complex restore(const Complex& z) const { return scaled(scaled(z, first_), second_); }

 private:
  Ref rest_;
  Ref first_;
  Ref second_;
};

/// An exact zero stays one, even when `large` has overflowed.
Ref times_unless_zero(const Ref& large, const Ref& x) {
  const Ref product = large * x;
  return differentiated_as(choose(is_zero(x), x, product), product);
}

Complex multiply(const Complex& z, const Complex& w) {
  return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}

// Smith's method: dividing through by the divisor's larger part squares nothing, so nothing overflows.
Complex divide(Complex z, Complex w) {
  const Extremes above(z);
  const Extremes under(w);
  z = scaled(z, above.scale());
  w = scaled(w, under.scale());
  const Ref turn = below(magnitude(w.re), magnitude(w.im));
  const auto turned = [&](const Complex& x) {
    return Complex{choose(turn, x.im, x.re), choose(turn, -x.re, x.im)};
  };
  z = turned(z);
  w = turned(w);
  const Ref quotient = w.im / w.re;
  const Ref ratio = differentiated_as(choose(is_zero(w.im), real_like(0, w.im), quotient), quotient);
  const Ref divisor = w.re + w.im * ratio;
  return scaled({(z.re + z.im * ratio) / divisor, (z.im - z.re * ratio) / divisor},
                under.scale() * above.pick(1 / Extremes::down, 1 / Extremes::up));
}

Complex square_root(const Complex& z) {
  const Ref& like = z.re;
  const Extremes extremes(z);
  const Complex safe = scaled(z, extremes.scale());
  const Ref major = operation(Op::Sqrt, (magnitude(safe.re) + modulus(safe)) * real_like(0.5, like)) *
                    extremes.pick(1 / std::sqrt(Extremes::down), 1 / std::sqrt(Extremes::up));
  const Ref minor =
      choose(is_zero(z.im) | operation(Op::IsInf, z.im), magnitude(z.im), magnitude(z.im) / (major + major));
  const Ref left = below(z.re, real_like(0, like));
  Complex root{choose(left, minor, major), operation(Op::CopySign, choose(left, major, minor), z.im)};
  if (!is_taped(major)) return root;
  const Ref angle = operation(Op::Atan2, z.im, z.re) * real_like(0.5, like),
            size = operation(Op::Sqrt, modulus(z));
  return {differentiated_as(root.re, size * operation(Op::Cos, angle)),
          differentiated_as(root.im, size * operation(Op::Sin, angle))};
}

Complex exponential(const Complex& z) {
  const Growth growth(z.re, z.re);
  const Ref size = operation(Op::Exp, growth.rest());
  return growth.restore({size * operation(Op::Cos, z.im), times_unless_zero(size, operation(Op::Sin, z.im))});
}

Complex logarithm(const Complex& z) {
  const Extremes extremes(z);
  return {operation(Op::Log, modulus(scaled(z, extremes.scale()))) -
              extremes.pick(std::log(Extremes::down), std::log(Extremes::up), 0),
          operation(Op::Atan2, z.im, z.re)};
}

/// sinh z if `own` is Sinh and `other` Cosh, and cosh z the other way round.
Complex hyperbolic(Op own, Op other, const Complex& z) {
  const Growth growth(z.re, magnitude(z.re));
  return growth.restore({operation(own, growth.rest()) * operation(Op::Cos, z.im),
                         times_unless_zero(operation(other, growth.rest()), operation(Op::Sin, z.im))});
}

Complex hyperbolic_sine(const Complex& z) { return hyperbolic(Op::Sinh, Op::Cosh, z); }
Complex hyperbolic_cosine(const Complex& z) { return hyperbolic(Op::Cosh, Op::Sinh, z); }

Complex hyperbolic_tangent(const Complex& z) {
  // Past 20 the real part has rounded to 1, and the squares below would soon overflow.
  const Ref limit = real_like(20, z.re);
  const Ref near = larger(smaller(z.re, limit), -limit);
  const Ref sine = operation(Op::Sinh, near);
  const Ref cosine = operation(Op::Cos, z.im);
  const Ref divisor = sine * sine + cosine * cosine;
  const Ref decay = operation(Op::Exp, real_like(2, z.re) * (magnitude(near) - magnitude(z.re)));
  return {choose(below(limit, magnitude(z.re)), near / limit, sine * operation(Op::Cosh, near) / divisor),
          operation(Op::Sin, z.im) * cosine / divisor * decay};
}

Complex either(const Ref& first, const Complex& a, const Complex& b) {
  return {choose(first, a.re, b.re), choose(first, a.im, b.im)};
}

/// For its derivatives, which `general` lacks at zero, as it goes through a logarithm.
Complex power_formula(const Complex& z, const Complex& w, const Complex& general) {
  const Ref zero = real_like(0, z.re);
  const Ref is_flat = below(real_like(1, w.re), w.re) | (is_zero(w.re) & is_zero(w.im));
  const Complex fixed{without_derivative(w.re), without_derivative(w.im)};
  const Complex steep = either(below(zero, w.re), exponential(multiply(fixed, logarithm(z))), general);
  Complex at_zero = either(is_flat, {zero, zero}, steep), whole = z;
  for (int n = 1; n <= 4; ++n, whole = multiply(whole, z))
    at_zero = either(equals(w.re, real_like(n, w.re)) & is_zero(w.im), whole, at_zero);
  return either(is_zero(z.re) & is_zero(z.im), at_zero, general);
}

Complex power(const Complex& z, const Complex& w) {
  const Complex general = exponential(multiply(w, logarithm(z)));
  const Ref gives_one = is_zero(w.re) & is_zero(w.im);
  const Ref gives_zero = is_zero(z.re) & is_zero(z.im) & below(real_like(0, w.re), w.re);
  Complex value =
      either(gives_one | gives_zero, {convert(gives_one, type_of(z.re)), real_like(0, z.re)}, general);
  if (!is_taped(general.re)) return value;
  const Complex formula = power_formula(z, w, general);
  return {differentiated_as(value.re, formula.re), differentiated_as(value.im, formula.im)};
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
    case Op::Rsqrt: return join(divide({real_like(1, a.re), real_like(0, a.re)}, square_root(a)));
    case Op::Exp: return join(exponential(a));
    case Op::Log: return join(logarithm(a));
    case Op::Log10: return join(scaled(logarithm(a), real_like(std::numbers::log10e, a.re)));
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
