// A For or Kernel is found again by its text.

#include "support/harness.hpp"

namespace {

using namespace fv::test;

int add_locally(const std::string& amount, const std::string& preamble = "") {
  fv::Scalar<int> x = 1;
  fv::For({"x"}, "i", "x[i] += " + amount + ";", preamble).launch(1, fv::out(x));
  return x.get();
}

TEST(TextCache, LocalVariablesLoadOnce) {
  const auto call = [] {
    fv::Scalar<int> x = add_locally("41");
    fv::Kernel({"x"}, "x[0] *= 2;").launch({.grid = {1}}, fv::out(x));
    return x.get();
  };
  EXPECT_EQ(call(), 84);
  const Meter meter;
  for (int i = 0; i < 3; ++i) EXPECT_EQ(call(), 84);
  EXPECT_EQ(meter.new_kernels(), 0);
}

TEST(TextCache, AnotherPreambleIsAnotherText) {
  EXPECT_EQ(add_locally("k", "constexpr int k = 2;"), 3);
  EXPECT_EQ(add_locally("k", "constexpr int k = 5;"), 6);
}

TEST(TextCache, OldTextsAreDropped) {
  EXPECT_EQ(add_locally("41"), 42);
  for (int i = 0; i < 256; ++i) const fv::For other({}, "i", "// " + std::to_string(i));
  const Meter meter;
  EXPECT_EQ(add_locally("41"), 42);
  EXPECT_EQ(meter.new_kernels(), 1);
}

}  // namespace
