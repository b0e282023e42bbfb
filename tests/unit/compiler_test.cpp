#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "jit/host_compiler.hpp"
#include "jit/host_machine.hpp"
#include "jit/nvrtc.hpp"
#include "support/counters.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/parallel.hpp"
#include "support/setting.hpp"

namespace fusevec::jit {
namespace {

namespace fs = std::filesystem;
using test::Setting;

class Compiler : public testing::Test {
 protected:
  static std::shared_ptr<const SharedObject> build(const std::string& body, const HostOptions& options = {}) {
    return compile_for_host(
        "extern \"C\" __attribute__((visibility(\"default\"))) float f(float a, float b) {" + body + "}",
        options, "the test's kernel");
  }
  static float call(const SharedObject& code, float a = 0, float b = 0) {
    return reinterpret_cast<float (*)(float, float)>(code.symbol("f"))(a, b);
  }
  std::int64_t compiles() const { return support::counters.compiles.get() - compiles_before; }
  fs::path script(const std::string& name, const std::string& lines) const {
    fs::path path = folder.path() / name;
    fs::remove(path);
    EXPECT_TRUE(support::write_new_file(path, "#!/bin/sh\n" + lines + "\n"));
    fs::permissions(path, fs::perms::owner_all);
    return path;
  }

  support::TemporaryFolder folder;
  Setting cache{"FUSEVEC_CACHE_DIR", folder.path() / "cache"};
  std::int64_t compiles_before = support::counters.compiles.get();
};

TEST_F(Compiler, CompilesOnceAndLoadsEachCopyApart) {
  const std::string counter = "static float calls; return ++calls;";
  const auto first = build(counter);
  const auto second = build(counter);
  EXPECT_EQ(compiles(), 1);
  EXPECT_EQ(call(*first), 1);
  EXPECT_EQ(call(*first), 2);
  EXPECT_EQ(call(*second), 1);
  EXPECT_EQ(first->symbol("absent"), nullptr);
}

TEST_F(Compiler, DoesNotContract) { EXPECT_EQ(call(*build("return a * b - 16777228.f;"), 2396747, 7), 0); }

TEST_F(Compiler, FastMathKeepsNanAndTheProcessesSubnormals) {
  const auto code = build("return a != a;", {.fast_math = true});
  EXPECT_EQ(call(*code, std::nanf("")), 1);
  const volatile float tiny = std::numeric_limits<float>::min();
  EXPECT_GT(tiny / 2, 0);
}

TEST_F(Compiler, AnErrorPointsAtTheUsersLineAndHidesTheRest) {
  try {
    build("int generated_name = 0;\n#line 3 \"body\"\nreturn misspelt;");
    FAIL() << "it compiled";
  } catch (const CompileError& error) {
    EXPECT_TRUE(test::contains(error.what(), {"the test's kernel", "body:3", "misspelt"}));
    EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr("generated_name")));
  }
}

TEST_F(Compiler, WhatCannotBeLoadedIsNotCached) {
  EXPECT_ERROR(CompileError, build("float nowhere(); return nowhere();"), "nowhere");
  EXPECT_FALSE(fs::exists(folder.path() / "cache"));
}

TEST_F(Compiler, AMissingOneSaysHowToNameOne) {
  const Setting unnamed("FUSEVEC_CXX", ""), general("CXX", ""), path("PATH", folder.path());
  EXPECT_ERROR(CompileError, build("return 1;"), "PATH", "FUSEVEC_CXX");
  const Setting named("FUSEVEC_CXX", "no-such-compiler");
  EXPECT_ERROR(CompileError, build("return 1;"), "no-such-compiler", "FUSEVEC_CXX");
}

TEST_F(Compiler, OneThatFailsSilentlyOrIsKilledIsReported) {
  const Setting silent("FUSEVEC_CXX", script("silent", "exit 0"));
  EXPECT_ERROR(CompileError, build("return 1;"), "silent", "made no library");
  const Setting killed("FUSEVEC_CXX", script("killed", "kill -9 $$"));
  EXPECT_ERROR(CompileError, build("return 1;"), "signal 9");
}

TEST_F(Compiler, AnUnusableTemporaryFolderIsNamed) {
  const Setting temporary("TMPDIR", folder.path() / "absent");
  EXPECT_ERROR(CompileError, build("return 1;"), "absent", "TMPDIR");
}

TEST_F(Compiler, AnUpgradeCompilesAgainAndAHitStartsNoProcess) {
  const fs::path runs = folder.path() / "runs";
  const std::string wrapper = "echo >> " + runs.string() + "\nexec c++ \"$@\" -DVERSION=";
  const Setting compiler("FUSEVEC_CXX", script("my compiler", wrapper + "1"));
  EXPECT_EQ(call(*build("return VERSION;")), 1);
  EXPECT_EQ(call(*build("return VERSION;")), 1);
  EXPECT_EQ(fs::file_size(runs), 1);
  script("my compiler", wrapper + "20");
  EXPECT_EQ(call(*build("return VERSION;")), 20);
}

TEST_F(Compiler, ItsNameMayCarryArguments) {
  const Setting compiler("FUSEVEC_CXX", "c++ -DANSWER=42");
  EXPECT_EQ(call(*build("return ANSWER;")), 42);
}

TEST_F(Compiler, ItNeedsNoVectorMathLibraryOfItsOwn) {
  if (vector_math_level() == 0) GTEST_SKIP() << "this machine has no libmvec";
  // As with conda's, the linker finds only empty stand-ins for the libraries that it has.
  const fs::path libraries = folder.path() / "libraries";
  fs::create_directory(libraries);
  ASSERT_TRUE(support::write_new_file(libraries / "libm.so", "/* nothing */"));
  ASSERT_TRUE(support::write_new_file(libraries / "libmvec.so", "INPUT(absent.so)"));
  const Setting compiler("FUSEVEC_CXX", "c++ -L" + libraries.string());
  const auto code = build(
      "using Four = float __attribute__((vector_size(16)));"
      "Four exp4(Four) asm(\"_ZGVbN4v_expf\"); return exp4(Four{a})[0];");
  EXPECT_FLOAT_EQ(call(*code, 1), std::exp(1.0F));
}

class Nvrtc : public Compiler {
 protected:
  void SetUp() override {
    if (const std::string obstacle = nvrtc_obstacle(90); !obstacle.empty()) GTEST_SKIP() << obstacle;
  }

  const std::string text =
      "float twice(float a) { return a + a; }\n"
      "extern \"C\" __global__ void fusevec_kernel(float* p) { p[0] = p[1] * p[2] + twice(p[3]); }";
};

TEST_F(Nvrtc, GivesACubinOnceForEachArchitecture) {
  const std::string cubin = compile_for_cuda(text, {.architecture = 90}, "");
  EXPECT_TRUE(cubin.starts_with("\177ELF"));
  EXPECT_EQ(compile_for_cuda(text, {.architecture = 90}, ""), cubin);
  EXPECT_EQ(compiles(), 1);
  EXPECT_NE(compile_for_cuda(text, {.architecture = 80}, ""), cubin);
}

TEST_F(Nvrtc, ContractsOnlyWithFastMath) {
  constexpr int future = 990;
  EXPECT_THAT(compile_for_cuda(text, {.architecture = future}, ""), testing::HasSubstr("mul.rn.f32"));
  EXPECT_THAT(compile_for_cuda(text, {.architecture = future, .fast_math = true}, ""),
              testing::HasSubstr("fma."));
}

TEST_F(Nvrtc, ReportsErrors) {
  EXPECT_ERROR(CompileError,
               compile_for_cuda("#line 3 \"body\"\nint a = misspelt;", {.check_only = true}, "mine"), "mine",
               "body(3)", "misspelt");
  EXPECT_ERROR(CompileError, compile_for_cuda(text, {.architecture = 30}, ""), "sm_30");
}

TEST(Digest, DependsOnWhereThePartsEnd) {
  EXPECT_EQ(support::digest({"ab", "c"}), support::digest({"ab", "c"}));
  EXPECT_NE(support::digest({"ab", "c"}), support::digest({"a", "bc"}));
  EXPECT_NE(support::digest({"ab", "c"}), support::digest({"c", "ab"}));
}

TEST(ParallelForEach, CallsEachOnceAndRethrowsTheFirstFailure) {
  std::vector<int> calls(100);
  support::parallel_for_each(calls.size(), [&](std::size_t i) { ++calls[i]; });
  EXPECT_THAT(calls, testing::Each(1));
  const auto fail_from_seven = [](std::size_t i) {
    if (i >= 7) throw CompileError("number " + std::to_string(i) + ".");
  };
  EXPECT_ERROR(CompileError, support::parallel_for_each(100, fail_from_seven), "number 7.");
}

}  // namespace
}  // namespace fusevec::jit
