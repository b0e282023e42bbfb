// Loops that g++ has left scalar over a detail of their source, by its own report.

#include <gmock/gmock.h>

#include "fusevec/fusevec.hpp"
#include "jit/host_compiler.hpp"
#include "support/files.hpp"
#include "support/setting.hpp"

namespace {

namespace fv = fusevec;

template <class T>
bool is_vectorised(const fv::Expr<T>& expression) {
  const fv::support::TemporaryFolder folder;
  const fv::test::Setting cache("FUSEVEC_CACHE_DIR", folder.path()), compiler("FUSEVEC_CXX", "g++");
  const auto report = folder.path() / "report";
  fv::jit::compile_for_host(fv::explain(expression).source(0),
                            {.gcc_flags = {"-fopt-info-vec-optimized=" + report.string()}},
                            "the test's kernel");
  return fv::support::read_file(report).value_or("").find("loop vectorized") != std::string::npos;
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
