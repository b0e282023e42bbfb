// The derivatives of scalar operations.

#include <cmath>
#include <numbers>

#include "derive/rules.hpp"
#include "ops/elementwise.hpp"
#include "support/internal_error.hpp"

namespace fusevec::derive {
namespace {

Ref sign_of(const Ref& x) {
  const Ref zero = real_like(0, x);
  return choose(below(zero, x), real_like(1, x), choose(below(x, zero), real_like(-1, x), x * zero));
}

/// The derivative of lgamma: reflected to 1/2 or more, stepped up by 10, and there from its asymptotic
/// series.
Ref digamma(const Ref& a) {
  const auto number = [&](double value) { return real_like(value, a); };
  const Ref reflects = below(a, number(0.5)), x = choose(reflects, number(1) - a, a), far = x + number(10);
  const Ref inverse_square = number(1) / (far * far);
  Ref series = number(0);
  for (const double coefficient : {1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12})
    series = (series + number(coefficient)) * inverse_square;
  Ref total = operation(Op::Log, far) - number(0.5) / far - series;
  for (int step = 9; step >= 0; --step) total = total - number(1) / (x + number(step));
  const Ref pi = number(std::numbers::pi);
  return choose(reflects, total - pi / operation(Op::Tan, pi * (a - operation(Op::Rint, a))), total);
}

/// The derivative of a function of `a` alone, whose value is `y`.
Ref slope(Op op, const Ref& a, const Ref& y) {
  using namespace std::numbers;
  const auto number = [&](double value) { return real_like(value, a); };
  const Ref one = number(1);
  const auto bell = [&] { return number(2 * inv_sqrtpi) * operation(Op::Exp, -(a * a)); };
  switch (op) {
    case Op::Abs: return sign_of(a);
    case Op::Sqrt: return number(0.5) / y;
    case Op::Rsqrt: return number(-0.5) * y / a;
    case Op::Cbrt: return number(1. / 3) / (y * y);
    case Op::Exp: return y;
    case Op::Exp2: return y * number(ln2);
    case Op::Expm1: return operation(Op::Exp, a);
    case Op::Log: return one / a;
    case Op::Log2: return number(log2e) / a;
    case Op::Log10: return number(log10e) / a;
    case Op::Log1p: return one / (one + a);
    case Op::Sin: return operation(Op::Cos, a);
    case Op::Cos: return -operation(Op::Sin, a);
    case Op::Tan: return one + y * y;
    case Op::Asin: return operation(Op::Rsqrt, (one - a) * (one + a));
    case Op::Acos: return -operation(Op::Rsqrt, (one - a) * (one + a));
    case Op::Atan: return one / (one + a * a);
    case Op::Sinh: return operation(Op::Cosh, a);
    case Op::Cosh: return operation(Op::Sinh, a);
    case Op::Tanh: return (one - y) * (one + y);
    case Op::Asinh: return one / operation(Op::Hypot, a, one);
    case Op::Acosh: return operation(Op::Rsqrt, a - one) * operation(Op::Rsqrt, a + one);
    case Op::Atanh: return one / ((one - a) * (one + a));
    case Op::Erf: return bell();
    case Op::Erfc: return -bell();
    case Op::Tgamma: return y * digamma(a);
    case Op::Lgamma: return digamma(a);
    default: support::internal_error(std::string(info(op).name) + " has no derivative");
  }
}

/// What `own` has of a minimum or maximum `y`. Two that tie have half each.
Ref share_of_extreme(const Ref& own, const Ref& other, const Ref& y) {
  const auto gives = [&](const Ref& x) {
    return equals(x, y) | (operation(Op::IsNan, x) & operation(Op::IsNan, y));
  };
  return only_where(gives(own), choose(gives(other), real_like(0.5, y), real_like(1, y)));
}

Ref slope_of_power(bool in_base, const Ref& a, const Ref& b, const Ref& y) {
  const Ref zero = real_like(0, a), one = real_like(1, a);
  if (!in_base) return y * operation(Op::Log, choose(equals(a, zero), one, a));
  return b * operation(Op::Pow, a, choose(operation(Op::IsInf, one / a) & equals(b, zero), one, b - one));
}

/// The derivative of a function of two numbers, in the first or in the second.
Ref slope(Op op, bool in_first, const Ref& a, const Ref& b, const Ref& y) {
  const Ref &own = in_first ? a : b, &other = in_first ? b : a;
  const Ref one = real_like(1, y);
  switch (op) {
    case Op::Multiply:
    case Op::Fma: return other;
    case Op::Modulo:
    case Op::Remainder: return in_first ? one : operation(Op::Rint, (y - a) / b);
    case Op::Minimum:
    case Op::Maximum:
    case Op::Fmin:
    case Op::Fmax: return share_of_extreme(own, other, y);
    case Op::CopySign: return in_first ? sign_of(a) * sign_of(y) : real_like(0, y);
    case Op::NextAfter: return real_like(in_first ? 1 : 0, y);
    case Op::Hypot: return own / choose(equals(y, real_like(0, y)), one, y);
    case Op::Pow: return slope_of_power(in_first, a, b, y);
    case Op::Atan2: {
      const Ref radius = operation(Op::Hypot, a, b);
      return (in_first ? b : -a) / radius / radius;
    }
    default: support::internal_error(std::string(info(op).name) + " has no derivative");
  }
}

}  // namespace

Cotangent through_operation(Op op, std::size_t operand, const Fields& operands, const Ref& result,
                            const Cotangent& cotangent) {
  const Ref &g = cotangent.value, &a = operands.front();
  const auto linear = [&](Ref value) {
    return Cotangent{std::move(value), cotangent.live, cotangent.by_choice, cotangent.weights};
  };
  const auto scaled = [&](Ref value) { return linear(only_where(cotangent.live, std::move(value))); };
  switch (op) {
    case Op::Add: return cotangent;
    case Op::Subtract: return operand == 0 ? cotangent : scaled(-g);
    case Op::Negate: return scaled(-g);
    case Op::Divide: return scaled(operand == 0 ? g / operands[1] : -(g / operands[1]) * result);
    case Op::Cast: return linear(convert(g, is_half(type_of(a)) ? Type::F32 : type_of(a)));
    case Op::MakeComplex: return linear(operation(operand == 0 ? Op::Real : Op::Imag, g));
    case Op::Real: return linear(operation(Op::MakeComplex, g, real_like(0, g)));
    case Op::Imag: return linear(operation(Op::MakeComplex, real_like(0, g), g));
    case Op::Select: {
      const Ref taken = operand == 1 ? a : negation(a);
      return {only_where(taken, g), cotangent.live ? and_then(cotangent.live, taken) : taken,
              cotangent.by_choice};
    }
    default: break;
  }
  if (operands.size() == 1) return scaled(g * slope(op, a, result));
  return operand == 2 ? cotangent : scaled(g * slope(op, operand == 0, a, operands[1], result));
}

}  // namespace fusevec::derive
