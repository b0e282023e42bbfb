// Results that a naive formula would round away, or overflow on the way to.

#include <complex>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

template <class T>
class Accuracy : public testing::Test {
 protected:
  using Complex = std::complex<T>;
  using Exact = std::complex<long double>;

  static constexpr T largest = std::numeric_limits<T>::max();
  static constexpr T tiniest = std::numeric_limits<T>::denorm_min();
  static constexpr T infinity = std::numeric_limits<T>::infinity();
  static constexpr T epsilon = std::numeric_limits<T>::epsilon();

  static T variance_of(const std::vector<T>& values) {
    const long double n = values.size(), last = values.back();
    long double mean = 0, squares = 0;
    for (const T value : values) mean += (value - last) / n;
    for (const T value : values) squares += (value - last - mean) * (value - last - mean);
    return static_cast<T>(squares / n);
  }

  /// Checks each part by itself, as the magnitude of the whole may not fit.
  template <class F>
  static void expect_parts(const std::vector<Complex>& host, F f, Line line = Line()) {
    const auto exact = each([&](Complex z) { return Complex(f(Exact(z))); }, host);
    const auto actual = f(upload(host));
    expect(near(fv::real(actual), each([](Complex z) { return z.real(); }, exact), 8 * epsilon, line),
           near(fv::imag(actual), each([](Complex z) { return z.imag(); }, exact), 8 * epsilon, line));
  }
};
using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(Accuracy, FloatTypes);

TYPED_TEST(Accuracy, ExpFromUnderflowToOverflow) {
  using T = TypeParam;
  const T reach = std::log(this->largest) * T(2.5), nan = std::numeric_limits<T>::quiet_NaN();
  std::vector<T> x = table(4'001, [&](Index i) { return reach * T(i - 2'000) / 2'000; });
  x.insert(x.end(),
           {this->infinity, -this->infinity, this->largest, -this->largest, this->tiniest, nan, -nan});
  expect(near(fv::exp(upload(x)),
              each([](T a) { return static_cast<T>(std::exp(static_cast<long double>(a))); }, x),
              3 * this->epsilon));
  expect(is(fv::exp(upload<T>({0, -this->infinity})), {1, 0}));
}

TYPED_TEST(Accuracy, TheMaximumIsOneOfItsOperands) {
  using T = TypeParam;
  const T nan = std::numeric_limits<T>::quiet_NaN();
  std::vector<T> values, x, y;
  for (const T size : {T(0), this->tiniest, 3 * this->tiniest, std::numeric_limits<T>::min(),
                       2 - this->epsilon, this->largest, this->infinity, nan})
    values.insert(values.end(), {size, -size});
  for (const T value : values) {
    x.insert(x.end(), values.size(), value);
    y.insert(y.end(), values.begin(), values.end());
  }
  const auto larger = [&](T a, T b) {
    if (std::isunordered(a, b)) return nan;
    return a < b || (a == b && std::signbit(a)) ? b : a;
  };
  expect(is(fv::maximum(upload(x), upload(y)), each(larger, x, y)));
}

TYPED_TEST(Accuracy, ALargeMeanDoesNotCancelTheVariance) {
  using T = TypeParam;
  const T mean = std::round(T(0.125) / this->epsilon);
  const auto check = [&](const std::vector<T>& host) {
    const auto x = upload(host);
    const auto mask = table(std::ssize(host), [](Index i) { return i % 101 == 7; });
    expect(near(fv::variance(x), this->variance_of(host), 200 * this->epsilon),
           near(fv::variance(fv::filter(x, upload(mask))), this->variance_of(selected(host, mask)),
                200 * this->epsilon));
  };
  auto host = table(std::min<Index>(large_length(), 300'000), [&](Index i) { return mean + T(i % 3); });
  check(host);
  std::sort(host.begin(), host.end());
  check(host);
  host[0] = host[7] = 0;
  check(host);
  check(std::vector<T>(medium_length(), mean / 3));
}

TYPED_TEST(Accuracy, MeanAndVarianceOverflowOnlyIfTheResultDoes) {
  using T = TypeParam;
  const T largest = this->largest, root = std::sqrt(largest),
          small = std::sqrt(std::numeric_limits<T>::min()) * 16;
  const auto check = [&](const std::vector<T>& host, T mean, T variance, Line line = Line()) {
    const auto x = upload(host);
    expect(near(fv::mean(x), mean, 64 * this->epsilon, line),
           near(fv::variance(x), variance, 64 * this->epsilon, line));
  };
  const auto alternating = [](T a, T b) { return table(4'096, [=](Index i) { return i % 2 == 0 ? a : b; }); };
  check(alternating(0, root), root / 2, largest / 4);
  check(alternating(0, small), small / 2, small * small / 4);
  check(alternating(largest / 2, largest / 2), largest / 2, 0);
  check({largest, -largest, largest, largest}, largest / 2, this->infinity);
  check(alternating(this->tiniest, this->tiniest), this->tiniest, 0);
  check({1, this->infinity, 2}, this->infinity, nan32);
  check({nan32}, nan32, nan32);
  std::vector<T> spike(4'096);
  spike[5] = 32 * root;
  check(spike, root / 128, this->variance_of(spike));
  expect(is(fv::mean(fv::full(4, std::complex<T>(largest, -1))), {largest, -1}));
}

TEST(Accuracy, TheVarianceOfIntegersThatADoubleCannotTellApart) {
  constexpr Index t = 1'700'000'000'000'000'000, most = std::numeric_limits<Index>::max();
  expect(near(fv::variance(fv::Vector<Index>{t, t + 3, t + 6}), 6, 1e-15),
         near(fv::variance(fv::Vector<std::uint64_t>{~0ULL, ~0ULL - 3, ~0ULL - 6}), 6, 1e-15),
         near(fv::variance(fv::Vector<Index>{-most, 0, most}), 0x1p127 / 3, 1e-15));
}

TYPED_TEST(Accuracy, LinesWiderThanTheLargestNumber) {
  using T = TypeParam;
  const T end = std::ldexp(T(1), std::numeric_limits<T>::max_exponent - 1);
  const std::vector<T> line{-end, -end / 2, 0, end / 2, end};
  expect(is(fv::linspace(-end, end, 5), line), is(fv::sequence(5, -end, end / 2), line),
         is(fv::histogram(upload(line), 4, -end, end), {1, 1, 1, 2}));
}

TYPED_TEST(Accuracy, ComplexLogarithmsAndRootsAtTheEndsOfTheRange) {
  const TypeParam huge = this->largest, tiny = this->tiniest;
  const std::vector<std::complex<TypeParam>> host{{huge, huge}, {-huge, huge / 2}, {3 * tiny, -2 * tiny}};
  this->expect_parts(host, [](auto z) { return log(z) + log10(z); });
  this->expect_parts(host, [](auto z) { return sqrt(z); });
}

TYPED_TEST(Accuracy, ComplexExponentialsWhoseSizeAloneOverflows) {
  using T = TypeParam;
  const T edge = std::log(this->largest), tiny = std::numeric_limits<T>::min();
  const std::vector<std::complex<T>> host{{edge + T(0.25), T(0.75)}, {-edge - 1, T(0.8)}, {edge + 30, tiny},
                                          {edge * T(1.9), tiny},     {edge * 9, 0},       {1, 2}};
  this->expect_parts(host, [](auto z) { return exp(z); });
  this->expect_parts(host, [](auto z) { return sinh(z); });
  this->expect_parts(each([](auto z) { return std::complex<T>(z.imag(), z.real()); }, host),
                     [](auto z) { return cos(z); });
}

TYPED_TEST(Accuracy, ComplexQuotientsAtTheEndsOfTheRange) {
  using C = std::complex<TypeParam>;
  const TypeParam huge = this->largest / 4, tiny = this->tiniest, small = std::sqrt(tiny);
  const fv::Vector<C> x{C(3, 4) * huge, C(3, 4) * tiny, C(3, 4) * small},
      y{C(2, 4) * huge, C(1, 2) * tiny, C(1, 2) * tiny};
  expect(near(x / y, {C(1.1, -0.2), C(2.2, -0.4), C(2.2, -0.4) / small}, 8 * this->epsilon));
}

TEST(Lgamma, LeavesTheSignOfTheCLibraryAlone) {
  signgam = 7;
  const auto [floats, doubles] =
      fv::evaluate(fv::lgamma(fv::Vector<float>{-0.5F}), fv::lgamma(fv::Vector<double>{-0.5}));
  EXPECT_NEAR(floats.to_host()[0], 1.2655121, 1e-6);
  EXPECT_NEAR(doubles.to_host()[0], 1.2655121, 1e-6);
  EXPECT_EQ(signgam, 7);
}

}  // namespace
