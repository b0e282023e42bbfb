// Small whole powers multiply.

#include <complex>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

template <class T>
class WholePowers : public testing::Test {};
using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(WholePowers, FloatTypes);

TYPED_TEST(WholePowers, KeepTheBoundAndSpecialCasesOfPow) {
  using T = TypeParam;
  auto host = random_values<T>(500, 1);
  for (const T edge : edge_values<T>())
    host.insert(host.end(), {edge, std::sqrt(edge) * 2, -std::cbrt(edge) * T(0.99)});
  const auto x = upload(host);
  const Meter meter;
  for (int n = -4; n <= 20; ++n) {
    SCOPED_TRACE(n);
    const auto exact =
        each([n](T a) { return static_cast<T>(std::pow(static_cast<long double>(a), n)); }, host);
    const bool multiplies = n >= -2 && n <= 15;
    expect(near(fv::pow(x, n), exact, (multiplies ? 2 : 8) * std::numeric_limits<T>::epsilon()));
    expect(is(fv::pow(fv::Vector<T>{-T(0), -1}, n), {T(std::pow(-0.0, n)), T(std::pow(-1.0, n))}));
    const std::string plan = printed(fv::explain(fv::pow(x, n)));
    EXPECT_EQ(plan.find("pow") == std::string::npos, multiplies) << plan;
  }
  EXPECT_LE(meter.new_kernels(), 4);
}

TEST(WholePowers, OfOtherTypes) {
  using C = std::complex<float>;
  const fv::Vector<C> z{C(1, 1), C(0, 2), C(0x9p61F, 0x4p61F) / 1.0625F};
  const C third = z.to_host()[2];
  const fv::Vector<int> whole{-3, 0, 1'000};
  expect(is(fv::pow(whole, 3), {-27, 0, 1e9}), is(fv::pow(whole, fv::literal(5)), {-243, 0, 1e15}),
         is(fv::pow(fv::cast<fv::half>(whole), 2.0), {9, 0, infinity32}),
         near(fv::real(fv::pow(z, 2)),
              {0, -4, static_cast<float>(std::pow(std::complex<double>(third), 2).real())}, 1e-6),
         is(fv::imag(fv::pow(z, -1)) < 0, {true, true, true}));
  EXPECT_ERROR(fv::IndexError, fv::pow(whole[whole], 1).to_host(), "-3");
}

}  // namespace
