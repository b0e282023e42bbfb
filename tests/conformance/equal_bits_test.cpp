// On one device, equal arguments give equal bits: at every position, in every skeleton, and in CUDA text.

#include <complex>

#include "support/harness.hpp"

namespace {

using namespace fv::test;

// A prime, so that repeats of the arguments meet every lane, and the last ones a tail of each width.
constexpr Index period = 127;
constexpr Index length = 17 * period;

/// A sum of bits that changes if any of `values` does. NaNs count as one.
template <class... Handles>
auto fingerprint(const Handles&... values) {
  const auto bits = [](const auto& value) {
    return fv::where(fv::isnan(fv::cast<double>(value)), 0, fv::bit_cast<Index>(fv::cast<double>(value)));
  };
  return (bits(values) + ...);
}

const auto every_function = [](const auto& x) {
  const auto size = fv::abs(x), fraction = x - fv::trunc(x);
  return fingerprint(fv::exp(x), fv::exp2(x), fv::expm1(x), fv::log(size), fv::log2(size), fv::log10(size),
                     fv::log1p(size), fv::cbrt(x), fv::rsqrt(size), fv::pow(size, fraction),
                     fv::hypot(x, fraction), fv::sin(x), fv::cos(x), fv::tan(x), fv::asin(fraction),
                     fv::acos(fraction), fv::atan(x), fv::atan2(x, fraction), fv::sinh(x), fv::cosh(x),
                     fv::tanh(x), fv::asinh(x), fv::acosh(size), fv::atanh(fraction), fv::erf(x), fv::erfc(x),
                     fv::tgamma(x), fv::lgamma(x));
};

// Enough to tell the skeletons apart, at less cost to compile.
const auto some_functions = [](const auto& x) {
  return fingerprint(fv::exp(x), fv::sin(x), fv::cos(x), fv::pow(fv::abs(x), fv::erf(x)));
};

template <class T>
class EqualBits : public testing::Test {
 protected:
  static std::vector<T> arguments() {
    std::vector<T> values = edge_values<T>();
    for (const T value : random_values<T>(period, 12)) values.push_back(value);
    values.resize(period);
    return table(length, [&](Index i) { return values[i % period]; });
  }

  /// The first period of `results`, repeated.
  static std::vector<Index> periodic(const fv::Expr<Index>& results) {
    const std::vector<Index> all = results.to_host();
    return table(length, [&](Index i) { return all[i % period]; });
  }

  const std::vector<T> host = arguments();
  const fv::Expr<T> x = upload(host);
};
using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(EqualBits, FloatTypes);

TYPED_TEST(EqualBits, EveryFunctionAtEveryPositionAndOnSingleValues) {
  const std::vector<Index> expected = this->periodic(every_function(this->x));
  for (const Index n : {Index{1}, Index{3}, Index{7}, Index{15}, Index{37}, period, length}) {
    const auto first = [n](const auto& all) { return std::vector(all.begin(), all.begin() + n); };
    expect(is(every_function(upload(first(this->host))), first(expected)));
  }
  for (Index i = 0; i < period; ++i) expect(is(every_function(fv::Val(this->host[i])), expected[i]));
}

TYPED_TEST(EqualBits, ConstantsAreNotWorkedOutMoreExactly) {
  const auto at = [](auto number) {
    return every_function(fv::Val(number(TypeParam(1)))) + every_function(fv::Val(number(TypeParam(2.7))));
  };
  expect(is(
      at([](TypeParam a) { return fv::literal(a); }),
      (every_function(fv::Val(TypeParam(1))).get() + 0ULL) + every_function(fv::Val(TypeParam(2.7))).get()));
}

TYPED_TEST(EqualBits, EverySkeleton) {
  const auto& x = this->x;
  const fv::Expr<Index> lazy = some_functions(x);
  const std::vector<Index> expected = this->periodic(lazy);
  const fv::Vector<Index> stored(expected);

  const auto in_loop = [](fv::Val<TypeParam> a) {
    return fv::fold(0, 2, std::tuple(a, Index{0}), [](auto state, auto) {
      return std::tuple(fv::abs(get<0>(state)), get<1>(state) + some_functions(get<0>(state)));
    });
  };
  const auto precedes = [](auto a, auto b) { return some_functions(a) < some_functions(b); };
  std::vector<Index> sorted = expected;
  std::ranges::sort(sorted);

  expect(is(fv::sum(lazy), fv::sum(stored).get()));
  expect(is(fv::cumsum(lazy), fv::cumsum(stored).to_host()));
  expect(is(fv::filter(lazy, lazy == stored), expected));
  expect(is(fv::reduce_segments(lazy, period), fv::reduce_segments(stored, period).to_host()));
  expect(is(get<1>(fv::map(x, in_loop)), (stored + some_functions(fv::Vector(fv::abs(x)))).to_host()));
  expect(is(some_functions(fv::Vector(fv::sort(x, precedes))), sorted));
  for (Index i = period - 20; i < period; ++i)
    expect(is(some_functions(fv::max(upload(std::vector{this->host[i]}))), expected[i]));
}

TYPED_TEST(EqualBits, ComplexFunctions) {
  using Complex = std::complex<TypeParam>;
  const auto& host = this->host;
  const auto z = upload(table(length, [&](Index i) { return Complex(host[i], host[(i + 5) % period]); }));
  const auto w = fv::exp(z), v = fv::log(z), u = fv::tanh(z), p = fv::pow(z, v);
  const auto all = fingerprint(fv::abs(z), fv::real(w), fv::imag(w), fv::real(v), fv::imag(v), fv::real(u),
                               fv::imag(u), fv::real(p), fv::imag(p));
  expect(is(all, this->periodic(all)));
}

TYPED_TEST(EqualBits, CudaText) {
  using T = TypeParam;
  const auto& x = this->x;
  const std::vector<T> expected = (fv::exp(x) + fv::tanh(x) * fv::log10(fv::abs(x))).to_host();
  const std::string formula = "exp(x[i]) + tanh(x[i]) * log10(abs(x[i]));";
  auto by_for = fv::Vector<T>::uninitialized(length), by_kernel = fv::Vector<T>::uninitialized(length);
  fv::For({"x", "y"}, "i", "y[i] = " + formula).launch(length, x, fv::out(by_for));
  fv::Kernel({"x", "y"}, "const int i = blockIdx.x * blockDim.x + threadIdx.x; y[i] = " + formula)
      .launch({.grid = {length / period}, .block = {period}}, x, fv::out(by_kernel));
  const fv::Function<T(T)> function({"a"}, "return exp(a) + tanh(a) * log10(abs(a));");
  expect(is(by_for, expected), is(by_kernel, expected), is(function(x), expected));
}

TYPED_TEST(EqualBits, WholeRootsAndLogarithmsStayExactOnTheCpu) {
  if (fv::default_device() != fv::Device::cpu()) GTEST_SKIP() << "other libraries promise no such thing";
  using T = TypeParam;
  const auto wholes = table(100, [](Index i) { return T(i % 10); });
  expect(is(fv::cast<T>(fv::cbrt(upload(each([](float a) { return a * a * a; }, wholes)))), wholes),
         is(fv::log10(upload(each([](T a) { return T(std::pow(10, a)); }, wholes))), wholes));
}

}  // namespace
