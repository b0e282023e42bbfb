// Loops that g++ has left scalar over a detail of their source, by its own report.

#include <gmock/gmock.h>

#include <fstream>

#include "fusevec/fusevec.hpp"
#include "jit/host_compiler.hpp"
#include "support/files.hpp"
#include "support/setting.hpp"

namespace {

namespace fv = fusevec;

template <class Expression>
int vectorised_loops(const Expression& expression) {
  const fv::support::TemporaryFolder folder;
  const fv::test::Setting cache("FUSEVEC_CACHE_DIR", folder.path()), compiler("FUSEVEC_CXX", "g++");
  const auto report = folder.path() / "report";
  fv::jit::compile_for_host(fv::explain(expression).source(0),
                            {.gcc_flags = {"-fopt-info-vec-optimized=" + report.string()}},
                            "the test's kernel");
  std::ifstream lines(report);
  int loops = 0;
  for (std::string line; std::getline(lines, line);)
    loops += line.find("loop vectorized") != std::string::npos ? 1 : 0;
  return loops;
}

template <class T>
bool is_vectorised(const fv::Expr<T>& expression) {
  return vectorised_loops(expression) != 0;
}

// The loops that clear and fold the totals are vectorised whatever the elements are.
TEST(Reductions, TakeTheirElementsInVectors) {
  const auto x = fv::Vector<float>::uninitialized(1000, fv::Device::cpu());
  const auto gains_a_loop = [&](auto reduce) {
    return vectorised_loops(reduce(x)) > vectorised_loops(reduce(fv::lgamma(x)));
  };
  EXPECT_TRUE(gains_a_loop([](const fv::Expr<float>& items) { return fv::max(items); }));
  EXPECT_TRUE(gains_a_loop([](const fv::Expr<float>& items) { return fv::mean(items); }));
  EXPECT_TRUE(gains_a_loop([](const fv::Expr<float>& items) { return fv::argmax(items); }));
  EXPECT_TRUE(
      gains_a_loop([](const fv::Expr<float>& items) { return fv::logsumexp(fv::cast<double>(items)); }));
}

template <class T>
class ShortFloatLoops : public testing::Test {};
using ShortFloatTypes = testing::Types<fv::half, fv::bfloat16>;
TYPED_TEST_SUITE(ShortFloatLoops, ShortFloatTypes, );

TYPED_TEST(ShortFloatLoops, AreVectorised) {
  const auto x = fv::Vector<float>::uninitialized(1000, fv::Device::cpu());
  const auto h = fv::Vector<TypeParam>::uninitialized(1000, fv::Device::cpu());
  EXPECT_TRUE(is_vectorised(fv::cast<TypeParam>(x)));
  EXPECT_TRUE(is_vectorised(h * h + h));
  EXPECT_TRUE(is_vectorised(fv::where(x > 0, h, h * h)));
  EXPECT_FALSE(is_vectorised(fv::cast<TypeParam>(fv::lgamma(x)))) << "the report must be able to say no";
}

}  // namespace
