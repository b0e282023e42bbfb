// An integer division that would trap on the host is an error, and the device goes on working.

#include "support/harness.hpp"

namespace {

using namespace fv::test;

class TextDivision : public testing::Test {
 protected:
  void SetUp() override {
    if (fv::default_device().name().starts_with("cuda")) GTEST_SKIP() << "a GPU gives an unspecified value";
  }

  const Index n = fv::default_device() == fv::Device::cpu() ? 1 << 20 : 1 << 12;
};

TEST_F(TextDivision, InAFor) {
  const fv::For divide({"y", "a", "b"}, "i", "y[i] = i < y.size() / 2 ? a % 7 : rest(a, b);",
                       "\ntemplate <class T> T rest(T a, T b) { return a % b; }");
  const auto last = [&](auto a, auto b) {
    auto y = fv::Vector<decltype(a)>::uninitialized(n);
    divide.launch(n, fv::out(y), a, b);
    return y[n - 1].get();
  };
  EXPECT_ERROR(fv::DeviceError, last(7, 0), "division by zero", "line 2 of preamble");
  EXPECT_ERROR(fv::DeviceError, last(std::numeric_limits<int>::min(), -1), "by -1");
  EXPECT_ERROR(fv::DeviceError, last(std::uint64_t{7}, std::uint64_t{0}), "division by zero");
  EXPECT_EQ(last(7, 4), 3);
}

TEST_F(TextDivision, InAKernelWhoseOtherBlocksWaitForIt) {
  const fv::Kernel divide({"flag", "b"}, R"(
    __syncthreads();
    if (blockIdx.x == 0) atomicExch(&flag[0], 12 / b);
    while (atomicAdd(&flag[0], 0) == 0) {})");
  const auto run = [&](int b) {
    fv::Scalar<int> flag = 0;
    divide.launch({.grid = {2}, .block = {32}}, fv::out(flag), b);
    return flag.get();
  };
  EXPECT_ERROR(fv::DeviceError, run(0), "division by zero", "line 3");
  EXPECT_EQ(run(4), 3);
}

TEST_F(TextDivision, InAFunctionUnlessItsResultIsDiscarded) {
  const fv::Function<Index(Index)> inverse({"a"}, "return 2 / a;");
  const auto around = [&](Index zero) { return fv::iota(n) - zero; };
  // Later chunks of a scan wait for the one that fails.
  for (const Index zero : {Index{0}, n / 2, n - 1})
    EXPECT_ERROR(fv::DeviceError, fv::cumsum(inverse(around(zero))).to_host(), "division by zero");
  EXPECT_EQ(fv::cumsum(inverse(around(-1))).to_host().back(), 3);
  EXPECT_ERROR(fv::DeviceError, inverse(fv::min(around(0))).get(), "division by zero");
  EXPECT_EQ(fv::sum(fv::where(around(0) != 0, inverse(around(0)), 0)).get(), 3);
}

TEST_F(TextDivision, FloatsAndOtherOverflowsAreNoErrors) {
  const fv::Function<float(int, int)> quotient({"a", "b"}, "return float(a + a) / b;");
  expect(is(quotient(fv::Vector<int>{1, 1 << 30}, 0), {infinity32, -infinity32}));
}

}  // namespace
