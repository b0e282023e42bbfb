// The functions of <cmath>, 16-bit floats and complex numbers.

#include <complex>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

template <class T>
class Math : public testing::Test {
 protected:
  Math() {
    for (const T edge : edge_values<T>()) host.push_back(edge);
  }

  /// The host's result in long double is exact enough to judge by.
  auto agrees(const fv::Expr<T>& actual, long double (*f)(long double), Line line = Line()) const {
    return near(actual, each([f](T a) { return static_cast<T>(f(a)); }, host),
                8 * std::numeric_limits<T>::epsilon(), line);
  }

  std::vector<T> host = random_values<T>(2'000, 1);
};
using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(Math, FloatTypes);

TYPED_TEST(Math, PowersAndLogarithms) {
  const auto x = upload(this->host);
  expect(this->agrees(fv::exp(x), expl), this->agrees(fv::exp2(x), exp2l), this->agrees(fv::expm1(x), expm1l),
         this->agrees(fv::log(x), logl), this->agrees(fv::log2(x), log2l), this->agrees(fv::log10(x), log10l),
         this->agrees(fv::log1p(x), log1pl), this->agrees(fv::cbrt(x), cbrtl),
         this->agrees(fv::rsqrt(x), [](long double a) { return 1 / sqrtl(a); }),
         this->agrees(fv::pow(x, 3), [](long double a) { return powl(a, 3); }),
         this->agrees(fv::pow(1.5, x), [](long double a) { return powl(1.5, a); }),
         this->agrees(fv::hypot(x, 3), [](long double a) { return hypotl(a, 3); }));
}

TYPED_TEST(Math, CircularAndHyperbolic) {
  const auto x = upload(this->host);
  expect(this->agrees(fv::sin(x), sinl), this->agrees(fv::cos(x), cosl), this->agrees(fv::tan(x), tanl),
         this->agrees(fv::asin(x), asinl), this->agrees(fv::acos(x), acosl), this->agrees(fv::atan(x), atanl),
         this->agrees(fv::sinh(x), sinhl), this->agrees(fv::cosh(x), coshl), this->agrees(fv::tanh(x), tanhl),
         this->agrees(fv::asinh(x), asinhl), this->agrees(fv::acosh(x), acoshl),
         this->agrees(fv::atanh(x), atanhl),
         this->agrees(fv::atan2(x, -2), [](long double a) { return atan2l(a, -2); }));
}

TYPED_TEST(Math, ErrorAndGamma) {
  using T = TypeParam;
  const auto x = upload(this->host);
  // lgamma has no relative accuracy near its zeros.
  expect(this->agrees(fv::erf(x), erfl), this->agrees(fv::erfc(x), erfcl),
         this->agrees(fv::tgamma(x), tgammal),
         this->agrees(fv::lgamma(fv::abs(x) + 3), [](long double a) { return lgammal(std::abs(T(a)) + 3); }));
}

TEST(FastMath, StaysClose) {
  const auto host = each([](float a) { return a / 64; }, whole_numbers<float>(500, 1, 200, 1));
  const auto x = upload(host);
  const fv::Scope scope({.fast_math = true});
  expect(near(fv::exp(x) / fv::sqrt(x) + x * x,
              each([](float a) { return std::exp(a) / std::sqrt(a) + a * a; }, host), 1e-5));
}

template <class T>
class ShortFloats : public testing::Test {
 protected:
  static constexpr int fraction_bits = std::is_same_v<T, fv::half> ? 10 : 7;
  static constexpr int bias = std::is_same_v<T, fv::half> ? 15 : 127;
  static constexpr int infinity_bits = (2 * bias + 1) << fraction_bits;

  /// The value of a positive bit pattern, taking infinity's as the next power of two.
  static double decode(Index bits) {
    const int exponent = static_cast<int>(bits >> fraction_bits);
    const Index fraction = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    return std::ldexp(fraction, std::max(exponent, 1) - bias - fraction_bits);
  }

  /// Just below, at and just above each point halfway between two neighbours.
  template <class Wide>
  static void expect_rounding_to_even() {
    std::vector<Wide> host;
    std::vector<std::uint16_t> bits;
    for (int low = 0; low < infinity_bits; low += low % 128 == 2 ? 123 : 1) {
      const auto halfway = static_cast<Wide>((decode(low) + decode(low + 1)) / 2);
      host.insert(host.end(), {std::nextafter(halfway, Wide(0)), halfway,
                               std::nextafter(halfway, Wide(infinity32)), -halfway});
      for (const int nearest : {low, low + low % 2, low + 1, 0x8000 + low + low % 2}) bits.push_back(nearest);
    }
    expect(is(fv::bit_cast<std::uint16_t>(fv::cast<T>(upload(host))), bits));
    EXPECT_EQ(difference(each([](Wide a) { return std::bit_cast<std::uint16_t>(T(a)); }, host), bits), "");
  }

  static T rounded(float value) { return T(value); }
};
using ShortFloatTypes = testing::Types<fv::half, fv::bfloat16>;
TYPED_TEST_SUITE(ShortFloats, ShortFloatTypes);

TYPED_TEST(ShortFloats, EveryBitPatternWidensExactly) {
  using T = TypeParam;
  const auto host = table(65'536, [](Index i) { return std::bit_cast<T>(static_cast<std::uint16_t>(i)); });
  const auto expected = table(65'536, [](Index i) {
    const Index bits = i % 0x8000;
    if (bits > TestFixture::infinity_bits) return nan32;
    const float size =
        bits == TestFixture::infinity_bits ? infinity32 : static_cast<float>(TestFixture::decode(bits));
    return i < 0x8000 ? size : -size;
  });
  expect(is(fv::cast<float>(upload(host)), expected));
  EXPECT_EQ(difference(each([](T a) { return static_cast<float>(a); }, host), expected), "");
}

TYPED_TEST(ShortFloats, NarrowingRoundsOnceToEven) {
  TestFixture::template expect_rounding_to_even<float>();
  TestFixture::template expect_rounding_to_even<double>();
}

TYPED_TEST(ShortFloats, EachOperationRounds) {
  using T = TypeParam;
  auto wide = random_values<float>(500, 1);
  for (const float edge : edge_values<float>()) wide.push_back(edge);
  const auto a = each(this->rounded, wide);
  const auto b = each(this->rounded, random_values<float>(std::ssize(a), 2));
  const auto with = [&](float (*f)(float, float)) {
    return each([f](T p, T q) { return T(f(float(p), float(q))); }, a, b);
  };
  const auto x = upload(a, 1), y = upload(b);
  expect(is(x - y, with([](float p, float q) { return p - q; })),
         is(x / y, with([](float p, float q) { return p / q; })),
         is(x * y + x, with([](float p, float q) { return float(T(p * q)) + p; })),
         is(x * 0.1, with([](float p, float) { return p * float(T(0.1)); })),
         is(fv::sqrt(fv::abs(-x)), with([](float p, float) { return std::sqrt(std::abs(p)); })),
         is(fv::maximum(x, y), with([](float p, float q) { return std::max(p, q); })),
         is(fv::where(x < y, x, y), with([](float p, float q) { return p < q ? p : q; })),
         is(fv::cast<int>(y), each([](T q) { return static_cast<int>(float(q)); }, b)));
}

TYPED_TEST(ShortFloats, SumsAccumulateInFloat) {
  const auto wide = whole_numbers<float>(medium_length(), 1, 9, 1);
  const auto x = upload(each(this->rounded, wide));
  const auto sums = scanned(wide, std::plus<>{});
  expect(is(fv::sum(x), sums.back()), is(fv::cumsum(x), sums), is(fv::max(x), this->rounded(9)),
         is(fv::dot(x, x), std::inner_product(wide.begin(), wide.end(), wide.begin(), 0.f)));
}

TYPED_TEST(ShortFloats, SortAndScatter) {
  const auto narrow = [&](std::vector<float> wide) { return each(this->rounded, wide); };
  const auto x = upload(narrow({2, -nan32, 0.f, -3, -0.f, infinity32, 0.5f}));
  expect(is(fv::sort(x), narrow({-3, 0.f, -0.f, 0.5f, 2, infinity32, nan32})));
  expect(
      is(fv::scatter_reduce(upload(narrow({0, 1, 2})), fv::iota(100) % 2, this->rounded(0.5f), std::plus<>{}),
         narrow({25, 26, 2})));
}

template <class T>
class Complex : public testing::Test {
 protected:
  /// Whole parts, so that sums and products are exact; positive, so that no zero's sign is in question.
  static std::vector<std::complex<T>> numbers(Index n, int seed) {
    return each([](T re, T im) { return std::complex<T>(re, im); }, whole_numbers<T>(n, 1, 5, seed),
                whole_numbers<T>(n, 1, 5, seed + 100));
  }

  static constexpr double tolerance = 8 * std::numeric_limits<T>::epsilon();
};
TYPED_TEST_SUITE(Complex, FloatTypes);

TYPED_TEST(Complex, Arithmetic) {
  using T = TypeParam;
  using C = std::complex<T>;
  const auto a = this->numbers(301, 1), b = this->numbers(301, 2);
  const auto x = upload(a, 1), y = upload(b);
  expect(is(x + y, each(std::plus<>{}, a, b)), is(x - y, each(std::minus<>{}, a, b)),
         is(x * y, each(std::multiplies<>{}, a, b)),
         near(x / y, each(std::divides<>{}, a, b), this->tolerance),
         is(-fv::conj(x), each([](C p) { return -std::conj(p); }, a)),
         is(x * 2 + C(0, 1), each([](C p) { return p * T(2) + C(0, 1); }, a)),
         is(fv::real(x) * y, each([](C p, C q) { return p.real() * q; }, a, b)),
         is(fv::imag(x), each([](C p) { return p.imag(); }, a)),
         near(fv::abs(x), each([](C p) { return std::abs(p); }, a), this->tolerance),
         is(x == y, each(std::equal_to<>{}, a, b)),
         is(fv::cast<std::complex<double>>(fv::where(x != y, x, y)),
            each([](C p) { return std::complex<double>(p); }, a)));
}

TYPED_TEST(Complex, DivisionAndAbsDoNotOverflowOnTheWay) {
  using C = std::complex<TypeParam>;
  const TypeParam huge = std::numeric_limits<TypeParam>::max() / 64;
  const fv::Vector<C> x{C(3 * huge, 4 * huge)}, y{C(huge, 2 * huge)};
  expect(near(x / y, {C(2.2, -0.4)}, this->tolerance), near(fv::abs(x), {5 * huge}, this->tolerance));
}

TYPED_TEST(Complex, ReduceScanAndScatter) {
  using C = std::complex<TypeParam>;
  const auto a = this->numbers(medium_length(), 1), b = this->numbers(medium_length(), 2);
  const auto x = upload(a), y = upload(b);
  const auto sums = scanned(a, std::plus<>{});
  expect(is(fv::sum(x), sums.back()), is(fv::cumsum(x), sums),
         is(fv::dot(x, y), std::inner_product(a.begin(), a.end(), b.begin(), C())),
         is(fv::scatter_reduce(fv::zeros<C>(1), fv::zeros<int>(x.size()), x, std::plus<>{}), {sums.back()}));
}

}  // namespace
