// The CPU and the simulator in processes and threads that are in unusual states.

#include <gmock/gmock.h>

#include <csignal>

#include "support/subject.hpp"

namespace fusevec::test {
namespace {

namespace fs = std::filesystem;

class HostProcess : public testing::TestWithParam<std::string> {
 protected:
  static Outcome run(const char* scenario) {
    return run_host_subject(scenario, {"FUSEVEC_DEVICE=" + GetParam()});
  }
};
INSTANTIATE_TEST_SUITE_P(Devices, HostProcess, testing::Values("cpu", "simulator"));

TEST_P(HostProcess, ASmallStackIsEnough) {
  EXPECT_OUTCOME(run("use_small_stack"), 0, "scan 4999950000", "wide 69000 [69000]", "planned 1",
                 "text 77777", "caught");
}

TEST_P(HostProcess, AChildWorksThoughOtherThreadsWereEvaluating) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "a child may inherit the sanitizer's own allocator locked";
#endif
  EXPECT_OUTCOME(run("fork_beside_work"), 0, "wrong 0");
}

TEST(CpuProcess, DestructorsMayPlanCompileAndUseThreads) {
  EXPECT_OUTCOME(run_host_subject("work_in_destructors"), 0, "main 1048575", "thread 1048575",
                 "static 1048575");
}

TEST(CpuProcess, WorkersDoNotKeepTheFirstCallersRounding) {
  EXPECT_OUTCOME(run_host_subject("start_rounding_down"), 0, "nearest 4194304 then 4194304");
}

TEST(LazyState, IsWarnedOfOnce) {
  const Outcome outcome = run_host_subject("keep_lazy_state");
  EXPECT_OUTCOME(outcome, 0, "fusevec: warning", "fv::Vector");
  EXPECT_EQ(outcome.output.find("warning"), outcome.output.rfind("warning"));
}

TEST(LazyState, IsNotSeenInGraphsThatOnlyGrowOrShare) {
  const Outcome outcome = run_host_subject("grow_without_state");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.output, "");
}

class HostCompile : public testing::Test {
 protected:
  HostCompile() {
    fs::create_directory(temporary);
    // It runs for as long as the process that started it.
    EXPECT_TRUE(support::write_new_file(
        endless, "#!/bin/sh\n: > \"$TMPDIR/begun\"\nwhile kill -0 $PPID; do sleep 0.1; done\n"));
    fs::permissions(endless, fs::perms::owner_all);
  }
  Outcome run(const char* scenario, const std::string& setting) const {
    return run_host_subject(scenario, {"TMPDIR=" + temporary.string(),
                                       "FUSEVEC_CACHE_DIR=" + (folder.path() / "cache").string(), setting});
  }

  support::TemporaryFolder folder;
  fs::path temporary = folder.path() / "tmp", endless = folder.path() / "endless";
};

TEST_F(HostCompile, NeedsNoPath) { EXPECT_OUTCOME(run("compute_without_path", "CXX="), 0, "total 45"); }

TEST_F(HostCompile, AnExitLeavesNothing) {
  EXPECT_EQ(run("exit_during_compile", "FUSEVEC_CXX=" + endless.string()).status, 0);
  EXPECT_TRUE(fs::is_empty(temporary));
}

TEST_F(HostCompile, TheNextRemovesWhatAKilledProcessLeftAndNothingElse) {
  EXPECT_EQ(run("die_during_compile", "FUSEVEC_CXX=" + endless.string()).status, -SIGKILL);
  EXPECT_FALSE(fs::is_empty(temporary));
  fs::create_directory(temporary / "fusevec-master");
  EXPECT_OUTCOME(run("compute", "CXX="), 0, "total 45");
  EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator(temporary), {}),
              testing::ElementsAre(temporary / "fusevec-master"));
}

}  // namespace
}  // namespace fusevec::test
