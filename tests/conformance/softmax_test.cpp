// The sum of exp(x - max(x)) is taken in the pass that finds the maximum.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

template <class T>
fv::Val<T> denominator(const fv::Expr<T>& x) {
  return fv::sum(fv::exp(x - fv::max(x)));
}

template <class T>
T denominator(const std::vector<T>& x) {
  const long double largest = *std::max_element(x.begin(), x.end());
  long double sum = 0;
  for (const T value : x) sum += std::exp(value - largest);
  return static_cast<T>(sum);
}

template <class T>
class Softmax : public testing::Test {
 protected:
  static constexpr double tolerance = 64 * std::numeric_limits<T>::epsilon();
  static constexpr T infinity = std::numeric_limits<T>::infinity(), nan = std::numeric_limits<T>::quiet_NaN();
};

using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(Softmax, FloatTypes);

TYPED_TEST(Softmax, IsAccurateInAnyOrderAndAtAnyScale) {
  using T = TypeParam;
  for (const double scale : {1e-6, 1e-3, 1.0, 1e30}) {
    // Tiny steps raise the maximum most often, so they get the longest array.
    sweep({1, 2, 77, scale == 1e-6 ? large_length() : medium_length()}, [&](Index n) {
      std::vector<T> x = each([&](T value) { return static_cast<T>(value * scale); }, random_values<T>(n, 1));
      expect(near(denominator(upload(x)), denominator(x), this->tolerance));
      std::sort(x.begin(), x.end());
      expect(near(denominator(upload(x)), denominator(x), this->tolerance));
      std::reverse(x.begin(), x.end());
      expect(near(denominator(upload(x)), denominator(x), this->tolerance));
    });
  }
}

TYPED_TEST(Softmax, TreatsInfinitiesAndNanAsTheFormulaDoes) {
  using T = TypeParam;
  constexpr T largest = std::numeric_limits<T>::max();
  std::vector<T> x(8'192, -this->infinity);
  expect(is(denominator(upload(x)), this->nan));
  x[5'000] = x.back() = 0;
  expect(is(denominator(upload(x)), 2));
  x[1] = -largest;
  x[2] = largest;
  expect(is(denominator(upload(x)), 1));
  for (const T spoiler : {this->infinity, this->nan}) {
    x[4'000] = spoiler;
    expect(is(denominator(upload(x)), this->nan));
  }
}

TEST(SoftmaxPlans, EqualElementsShareExactly) {
  const fv::Expr<float> x = upload(std::vector<float>(1'024, 1e4F));
  const auto weights = fv::exp(x * x - fv::max(x * x));
  EXPECT_EQ(fv::explain(weights / fv::sum(weights)).kernel_count(), 2);
  expect(is(weights / fv::sum(weights), std::vector<float>(1'024, 0x1p-10F)));
}

TEST(SoftmaxPlans, AnotherArraysMaximumIsWaitedFor) {
  const fv::Vector<float> x{0, 1}, y{1, 2};
  expect(near(fv::sum(fv::exp(x - fv::max(y))), std::exp(-2.0F) + std::exp(-1.0F), 1e-6));
}

TEST(SoftmaxPlans, ALengthOnTheDeviceMayBeZero) {
  const fv::Vector<float> x{0, 1, 1};
  const fv::Vector<float> some = fv::filter(x, x > 0), none = fv::filter(x, x > 1);
  expect(is(denominator<float>(some), 2));
  try {
    expect(is(denominator<float>(none), 0));
  } catch (const fv::ValueError& error) {
    EXPECT_TRUE(contains(error.what(), {"max"}));
  }
}

}  // namespace
