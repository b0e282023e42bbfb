#include "ops/power.hpp"

#include <cmath>

#include "graph/derivative.hpp"
#include "ops/elementwise.hpp"

namespace fusevec::ops {
namespace {

// Plain products stay within 2 ulp between these exponents. Up to the third, they carry their errors.
constexpr int lowest_plain = -2;
constexpr int highest_plain = 4;
constexpr int highest_compensated = 15;

/// The exponent as a host I32, if it is whole and within the ranges above.
Ref small_exponent(Ref exponent) {
  if (is_operation(exponent, Op::MakeComplex)) {
    if (host_real(node(exponent).operands[1]) != 0.0) return {};
    exponent = node(exponent).operands[0];
  }
  // Every floating type holds these exponents, so a cast to one keeps them.
  if (is_operation(exponent, Op::Cast)) exponent = node(exponent).operands[0];
  const std::optional<Index> whole = host_integer(exponent);
  const double value = whole ? static_cast<double>(*whole) : host_real(exponent).value_or(NAN);
  const double lowest = is_unsigned(type_of(exponent)) ? 0 : lowest_plain;
  if (value != std::trunc(value) || value < lowest || value > highest_compensated) return {};
  const auto number = static_cast<Index>(value);
  return node(exponent).header.kind == Kind::Literal ? integer_literal(number, Type::I32)
                                                     : integer_argument(number, Type::I32);
}

Ref reaches(const Ref& n, int least) { return at_most(integer_literal(least, Type::I32), n); }

/// As `choose`, by bit masks. g++ does not vectorise a loop with several conditions that are the same for all
/// its elements, and a Select would drop the faults of the base.
Ref blend(const Ref& first, const Ref& a, const Ref& b) {
  const Type type = type_of(a);
  if (is_complex(type)) return by_parts([&](const Ref& x, const Ref& y) { return blend(first, x, y); }, a, b);
  const Type word = type == Type::F32 ? Type::U32 : Type::U64;
  const Ref other = detail::bit_cast(b, word);
  return detail::bit_cast(other ^ ((detail::bit_cast(a, word) ^ other) & -convert(first, word)), type);
}

/// `n` is from 0 to 4.
Ref plain_power(const Ref& x, const Ref& n) {
  const auto times_if = [](const Ref& wanted, const Ref& product, const Ref& factor) {
    if (!is_complex(type_of(product))) return product * blend(wanted, factor, real_like(1, factor));
    // 1 + 0i is no exact identity.
    return blend(wanted, detail::apply(Op::Multiply, product, factor), product);
  };
  const Ref square = times_if(reaches(n, 2), blend(reaches(n, 1), x, real_like(1, x)), x);
  return times_if(reaches(n, 3), square, blend(reaches(n, 4), square, x));
}

/// A product of parts can overflow where their difference fits, so a large base is halved first.
Ref complex_power(const Ref& z, const Ref& n) {
  const Ref re = operation(Op::Real, z);
  const Ref im = operation(Op::Imag, z);
  const Ref large = below(real_like(0x1p20, re), larger(operation(Op::Abs, re), operation(Op::Abs, im)));
  const Ref one = real_like(1, re);
  const Ref down = choose(large, real_like(0.5, re), one);
  const Ref up = plain_power(choose(large, real_like(2, re), one), n);
  const Ref power = plain_power(operation(Op::MakeComplex, re * down, im * down), n);
  return operation(Op::MakeComplex, operation(Op::Real, power) * up, operation(Op::Imag, power) * up);
}

/// A rounded product, and nearly all that it lacks of the exact one.
struct Compensated {
  Ref value;
  Ref error;

  Compensated times(const Ref& factor, const Ref& cross_terms) const {
    const Ref product = value * factor;
    return {product, operation(Op::Fma, value, factor, -product) + cross_terms};
  }
};

/// `n` is from 4 to 15: its leading bit is worth 4 or 8, and each later one squares the power.
Ref compensated_power(const Ref& x, const Ref& n) {
  const Ref one = real_like(1, x);
  Compensated power{x, real_like(0, x)};
  const auto multiply_if = [&](const Ref& wanted) {
    const Ref factor = blend(wanted, x, one);
    power = power.times(factor, power.error * factor);
  };
  multiply_if(reaches(n, 8));
  multiply_if(reaches(n, 12));
  for (const int bit : {2, 1}) {
    power = power.times(power.value, (power.error + power.error) * power.value);
    multiply_if(convert(n & integer_literal(bit, Type::I32), Type::Bool));
  }
  // Past an overflow the error means nothing, and a zero one could change the sign of a zero.
  const Ref counts = operation(Op::IsFinite, power.error) & differs(power.error, real_like(0, x));
  return choose(counts, power.value + power.error, power.value);
}

Ref repeated_product(const Ref& x, Index n) {
  if (n <= 1) return n == 0 ? real_like(1, x) : x;
  const Ref root = repeated_product(x, n / 2), square = detail::apply(Op::Multiply, root, root);
  return n % 2 == 0 ? square : detail::apply(Op::Multiply, square, x);
}

}  // namespace

Ref whole_power(const Ref& base, const Ref& exponent) {
  Ref n = small_exponent(exponent);
  if (!n) return {};
  const Index value = host_integer(n).value_or(0);
  const bool complex = is_complex(type_of(base));
  if (complex && value > highest_plain) return {};
  Ref x = widen(base);
  if (value < 0) {
    x = detail::apply(Op::Divide, real_like(1, x), x);
    n = -n;
  }
  Ref power = complex                 ? complex_power(x, n)
              : value > highest_plain ? compensated_power(x, n)
                                      : plain_power(x, n);
  if (is_taped(x)) power = differentiated_as(std::move(power), repeated_product(x, std::abs(value)));
  return convert(std::move(power), type_of(base));
}

}  // namespace fusevec::ops
