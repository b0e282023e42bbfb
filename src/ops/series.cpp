#include "ops/series.hpp"

#include <bit>
#include <numbers>

#include "graph/arithmetic.hpp"
#include "support/float_mode.hpp"

namespace fusevec::ops {

using namespace graph;

namespace {

/// The sum of coefficient(k) * z^k for k below `terms`.
template <class Coefficient>
Ref polynomial(const Ref& z, int terms, Coefficient coefficient) {
  const support::DefaultFloatMode mode;
  Ref sum = real_literal(coefficient(terms - 1), type_of(z));
  for (int k = terms - 2; k >= 0; --k) sum = sum * z + real_literal(coefficient(k), type_of(z));
  return sum;
}

/// The coefficient of x^power in the series of the sine or the cosine.
double taylor(int power) {
  double factorial = 1;
  for (int factor = 2; factor <= power; ++factor) factorial *= factor;
  return (power / 2 % 2 == 0 ? 1 : -1) / factorial;
}

}  // namespace

// x = 2^exponent * m with m within a factor of sqrt(2) of 1, and log(m) = 2 atanh((m - 1) / (m + 1)).
Ref series_log(const Ref& x) {
  const Type type = type_of(x);
  const bool wide = type == Type::F64;
  const Type word = wide ? Type::I64 : Type::I32;
  const int digits = wide ? 52 : 23;
  constexpr double least = std::numbers::sqrt2 / 2;
  const Index least_bits =
      wide ? std::bit_cast<Index>(least) : std::bit_cast<std::int32_t>(static_cast<float>(least));

  const Ref bits = conversion(Op::BitCast, x, word);
  const Ref exponent = shifted_right(bits - integer_literal(least_bits, word), digits);
  const Ref m = conversion(Op::BitCast, bits - exponent * integer_literal(Index{1} << digits, word), type);
  const Ref one = real_literal(1, type);
  const Ref ratio = (m - one) / (m + one);
  return convert(exponent, type) * real_literal(std::numbers::ln2, type) +
         ratio * polynomial(ratio * ratio, wide ? 11 : 5, [](int k) { return 2.0 / (2 * k + 1); });
}

// The series covers an eighth of a turn either way from the nearest quarter.
CirclePoint circle_point(const Ref& turns) {
  const Type type = type_of(turns);
  const int terms = type == Type::F64 ? 9 : 5;
  const Ref quarters = turns * real_literal(4, type);
  const Ref nearest = operation(Op::Rint, quarters);
  const Ref angle = (quarters - nearest) * real_literal(std::numbers::pi / 2, type);
  const Ref cosine = polynomial(angle * angle, terms, [](int k) { return taylor(2 * k); });
  const Ref sine = angle * polynomial(angle * angle, terms, [](int k) { return taylor(2 * k + 1); });

  const auto is = [&](int quarter) { return equals(nearest, real_literal(quarter, type)); };
  const Ref upright = is(1) | is(3), opposite = is(2) | is(3);
  const Ref x = choose(upright, -sine, cosine), y = choose(upright, cosine, sine);
  return {choose(opposite, -x, x), choose(opposite, -y, y)};
}

}  // namespace fusevec::ops
