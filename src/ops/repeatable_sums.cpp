#include "ops/repeatable_sums.hpp"

#include <limits>

#include "ops/derivatives.hpp"
#include "ops/elementwise.hpp"

namespace fusevec::ops {
namespace {

using detail::bit_cast;

constexpr int mantissa_bits = 52, exponent_bias = 1023, not_finite = 2047;

Ref whole(int value) { return integer_literal(value, Type::I32); }

Ref power_of_two(const Ref& exponent) {
  return bit_cast(shifted_left(convert(exponent + whole(exponent_bias), Type::I64), mantissa_bits),
                  Type::F64);
}

/// In two steps, as the power alone may not be a double.
Ref scaled(const Ref& x, const Ref& exponent) {
  const Ref half = shifted_right(exponent, 1);
  return x * power_of_two(half) * power_of_two(exponent - half);
}

// A first pass finds each sum's largest exponent. The second adds two integer digits below that, each with
// room for the carries of all rows. Where an element is not finite, the digits count the signs of those.
Ref sums_of_digits(const Writes& writes, const Writes& again, const Ref& x, const Ref& divisor) {
  const Ref exponent =
      convert(shifted_right(bit_cast(x, Type::I64), mantissa_bits), Type::I32) & whole(not_finite);
  const Ref largest = writes.into_zeros(exponent, ScatterOp::Maximum);
  const Ref spare_bits = convert(operation(Op::CountlZero, writes.rows), Type::I32) - whole(2);
  const Ref digit_bits = smaller(spare_bits, whole(mantissa_bits));
  const auto scale_for = [&](const Ref& top) { return digit_bits + whole(exponent_bias - 1) - top; };

  const Ref own_largest = again.spread(largest), is_odd = equals(own_largest, whole(not_finite));
  const Ref both = scaled(x, scale_for(own_largest)), high = operation(Op::Trunc, both);
  const Ref low = operation(Op::Rint, (both - high) * power_of_two(digit_bits));
  const Ref infinity = f64(std::numeric_limits<double>::infinity());
  const auto total = [&](const Ref& digit, const Ref& is_usual) {
    const Ref addend = choose(is_odd, convert(negation(is_usual), Type::I64), convert(digit, Type::I64));
    return convert(again.into_zeros(addend, ScatterOp::Add), Type::F64);
  };
  const Ref highs = total(high, below(x, infinity)), lows = total(low, below(-infinity, x));

  const Ref finite = scaled((highs + lows * power_of_two(-digit_bits)) / divisor, -scale_for(largest));
  const auto infinite = [&](const Ref& count) { return choose(equals(count, f64(0)), f64(0), infinity); };
  return choose(equals(largest, whole(not_finite)), infinite(highs) - infinite(lows), finite);
}

Ref in_either_form(const Writes& writes, const Writes& again, const Ref& x, const Ref& divisor,
                   const Ref& on_cpu) {
  const Ref wide = detail::cast(x, Type::F64);
  const Ref result = make_either(Preference::OnCpu, on_cpu,
                                 sums_of_digits(writes, again, without_derivative(wide), divisor));
  return needs_derivative({x}) ? differentiated_as(result, writes.into_zeros(wide, ScatterOp::Add) / divisor)
                               : result;
}

}  // namespace

Ref repeatable_sums(const Writes& writes, const Writes& again, const Ref& x) {
  const Ref wide = detail::cast(without_derivative(x), Type::F64);
  return in_either_form(writes, again, x, f64(1), writes.into_zeros(wide, ScatterOp::Add));
}

Ref repeatable_means(const Writes& writes, const Writes& again, const Ref& x, const Ref& counts) {
  const Ref wide = detail::cast(without_derivative(x), Type::F64);
  Ref means = writes.into_zeros(wide, ScatterOp::Add) / counts;
  if (type_of(x) == Type::F64) {
    // Only huge elements, or those that are not finite, can make a sum overflow.
    const Ref huge = choose(below(operation(Op::Abs, wide), f64(0x1p900)), f64(0), wide) * f64(0x1p-64);
    const Ref rescued = writes.into_zeros(huge, ScatterOp::Add) / counts * f64(0x1p64);
    means = choose(operation(Op::IsFinite, means), means, rescued);
  }
  return in_either_form(writes, again, x, counts, means);
}

}  // namespace fusevec::ops
