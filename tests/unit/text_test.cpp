// Users' text against NVRTC itself, which needs no GPU. The conformance suite runs it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "codegen/text_launch.hpp"
#include "jit/nvrtc.hpp"

namespace fusevec::codegen {
namespace {

using graph::Type;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class TextWithNvrtc : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string obstacle = jit::nvrtc_obstacle(90); !obstacle.empty()) GTEST_SKIP() << obstacle;
  }

  static std::string source(const LaunchText& text, Type type) {
    const std::vector<LaunchParameter> parameters{{type, Passing::Span}, {type, Passing::Output}};
    return launch_source(text, parameters, 256);
  }

  static std::string error(const std::string& body, const std::string& preamble = "") {
    const LaunchText text{{"in", "out"}, "i", body, preamble};
    try {
      try {
        jit::compile_for_cuda(source(text, Type::I32), {.check_only = true}, "test");
      } catch (const CompileError& raw) {
        rethrow_with_user_lines(raw, text);
      }
    } catch (const CompileError& shown) {
      return shown.what();
    }
    return "it compiled";
  }
};

TEST_F(TextWithNvrtc, BuildsACubinForOldAndNewGpus) {
  const LaunchText text{{"in", "out"},
                        "",
                        R"(
    __shared__ fv::half held[32];
    held[threadIdx.x] = in[threadIdx.x] * fv::RandomState(1, threadIdx.x, 0).normal();
    *fv::dynamic_shared<std::complex<double>>() = 1;
    __syncthreads();
    atomicAdd(&out[0], __shfl_xor_sync(~0u, float(held[0]), 1));)",
                        ""};
  for (const int architecture : {75, 90, 120}) {
    if (!jit::nvrtc_obstacle(architecture).empty()) continue;
    EXPECT_FALSE(
        jit::compile_for_cuda(source(text, Type::F16), {.architecture = architecture}, "test").empty());
  }
}

TEST_F(TextWithNvrtc, ItsErrorsPointAtTheUsersLine) {
  EXPECT_THAT(error("\nout[i] = nope;"),
              AllOf(HasSubstr("line 2 of the body"), HasSubstr("\"nope\""), Not(HasSubstr("fv_text"))));
  EXPECT_THAT(error("", "\n\nint f() { return nope; }"), HasSubstr("3 | int f() { return nope; }"));
  EXPECT_THAT(error("in[i] = 1;"), HasSubstr("fv::out"));
  EXPECT_THAT(error("\natomicAdd(&in[i], 1);\nreturn;"),
              AllOf(HasSubstr("2 | atomicAdd"), HasSubstr("fv::out")));
}

}  // namespace
}  // namespace fusevec::codegen
