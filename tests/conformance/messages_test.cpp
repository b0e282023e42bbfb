// Errors name the operation that the user wrote.

#include <complex>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

TEST(Messages, AMismatchOnTheDeviceNamesItsOperation) {
  const fv::Vector<int> x{1, 2, 3, 4, 5}, y{1, 2, 3};
  const auto kept = fv::filter(x, x > 1);
  EXPECT_ERROR(fv::ShapeError, (kept * y).to_host(), "multiply: ", "lengths 4 and 3");
  EXPECT_ERROR(fv::ShapeError, fv::dot(kept, y).get(), "dot: ", "lengths 4 and 3");
  EXPECT_ERROR(fv::ShapeError, fv::sort_by_key(y, kept).second.to_host(), "sort_by_key: ", "lengths 3 and 4");
}

TEST(Messages, NamingAMismatchDoesNotPartEqualLengths) {
  const fv::Vector<int> x{1, 2, 3, 4, 5}, y{1, 2, 3};
  const fv::Vector<int> kept = fv::filter(x, x > 2), other = fv::filter(y, y > 0);
  EXPECT_EQ(fv::explain(kept * other, kept - other).kernel_count(), 1);
}

TEST(Messages, AnOperationOfSeveralStepsNamesItself) {
  const auto z = fv::zeros<std::complex<float>>(3), w = fv::zeros<std::complex<float>>(4);
  const auto a = fv::zeros<fv::half>(3), b = fv::zeros<fv::half>(4);
  EXPECT_ERROR(fv::ShapeError, z / w, "divide: ", "3 and 4");
  EXPECT_ERROR(fv::ShapeError, fv::pow(z, w), "pow: ", "3 and 4");
  EXPECT_ERROR(fv::ShapeError, fv::fma(a, a, b), "fma: ", "3 and 4");
  EXPECT_ERROR(fv::ShapeError, fv::nextafter(a, b), "nextafter: ", "3 and 4");
}

TEST(Messages, TheRemedyFitsTheMistake) {
  fv::Vector<int> v{1, 2}, m({1, 2}, {1, 2});
  EXPECT_ERROR(fv::ShapeError, m.set(1, 9), "(1, 2)", "fv::at(i, j)");
  EXPECT_ERROR(fv::ShapeError, m.write(1, {9}), "(1, 2)", "fv::at(i, j)");
  EXPECT_ERROR(fv::ShapeError, m[0], "x(i, fv::ellipsis)");
  EXPECT_ERROR(fv::IndexError, v.set(-1, 9), "count from the end");
  EXPECT_ERROR(fv::ShapeError, v.write(-1, {9}), "count from the end");
  EXPECT_ERROR(fv::ValueError, fv::iota(std::size_t{0} - 1), "does not fit an Index");
}

TEST(Messages, PlansUseThePublicNames) {
  const fv::Vector<float> x{1, 2};
  EXPECT_THAT(printed(fv::explain(fv::mean(x))), testing::HasSubstr("= mean(in0)\n"));
  EXPECT_THAT(printed(fv::explain(fv::mean(fv::filter(x, x > 1)))),
              testing::HasSubstr("mean(where((in0 > 1), in0, 0))"));
  EXPECT_THAT(printed(fv::explain(fv::copysign(x, -x))), testing::HasSubstr("= copysign(in0, "));
}

TEST(Messages, AMismatchInCudaTextSaysSo) {
  const fv::Function<int(int, int)> add({"a", "b"}, "return a + b;");
  EXPECT_ERROR(fv::ShapeError, add(fv::zeros<int>(3), fv::zeros<int>(4)), "a call of CUDA text: ", "3 and 4");
}

}  // namespace
