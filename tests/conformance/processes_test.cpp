// What takes a whole process to see: the disk cache, the environment, forks and the exit.

#include <dlfcn.h>

#include <future>

#include "support/harness.hpp"
#include "support/subject.hpp"

namespace {

using namespace fv::test;
namespace fs = std::filesystem;

class Processes : public testing::Test {
 protected:
  /// One kernel is one entry, so the simulator's second opinion from NVRTC is off.
  static Outcome compute(const fs::path& cache, const char* scenario = "compute") {
    return run_subject(scenario, {"FUSEVEC_CACHE_DIR=" + cache.string(), "FUSEVEC_SIMULATOR_NVRTC=0"});
  }
  std::vector<fs::path> entries() const { return {fs::directory_iterator(cache), fs::directory_iterator()}; }

  bool gpu = fv::default_device().name().starts_with("cuda");
  fv::support::TemporaryFolder folder;
  fs::path cache = folder.path() / "cache";
};

TEST_F(Processes, ASecondCompilesNothingAndACutEntryIsReplaced) {
  EXPECT_OUTCOME(compute(cache), 0, "total 90", "compiles 1, disk hits 0");
  EXPECT_OUTCOME(compute(cache), 0, "total 90", "compiles 0, disk hits 1");
  ASSERT_EQ(entries().size(), 1);
  fs::resize_file(entries()[0], fs::file_size(entries()[0]) / 2);
  EXPECT_OUTCOME(compute(cache), 0, "total 90", "compiles 1, disk hits 0");
  EXPECT_OUTCOME(compute(cache), 0, "total 90", "compiles 0, disk hits 1");
}

TEST_F(Processes, EightStartOnOneEmptyCache) {
  std::array<std::future<Outcome>, 8> runs;
  for (auto& run : runs) run = std::async(std::launch::async, [&] { return compute(cache); });
  for (auto& run : runs) EXPECT_OUTCOME(run.get(), 0, "total 90");
  EXPECT_EQ(entries().size(), 1);
  EXPECT_OUTCOME(compute(cache), 0, "total 90", "compiles 0");
}

TEST_F(Processes, AnUnwritableCacheIsNoCache) {
  fs::create_directory(cache);
  fs::permissions(cache, fs::perms::owner_read | fs::perms::owner_exec);
  EXPECT_OUTCOME(compute(cache), 0, "total 90");
  // Permissions do not stop root, but this does.
  ASSERT_TRUE(fv::support::write_new_file(folder.path() / "file", ""));
  EXPECT_OUTCOME(compute(folder.path() / "file" / "cache"), 0, "total 90", "compiles 1");
}

TEST_F(Processes, TheCacheIsUnderTheCacheHomeAndTheLogShowsTheWork) {
  EXPECT_OUTCOME(run_subject("compute", {"FUSEVEC_CACHE_DIR=", "XDG_CACHE_HOME=" + folder.path().string(),
                                         "FUSEVEC_LOG=1"}),
                 0, "fusevec: compile ", "fusevec: launch ");
  EXPECT_FALSE(fs::is_empty(folder.path() / "fusevec"));
}

TEST_F(Processes, AnApplicationMayIgnoreItsChildren) {
  EXPECT_OUTCOME(compute(cache, "compute_without_sigchld"), 0, "total 90", "compiles 1");
}

TEST_F(Processes, StaticObjectsOutliveMain) {
  // A GPU's driver may have shut down by then, which the destructor gets as an error.
  EXPECT_OUTCOME(run_subject("keep_static_objects"), 0, gpu ? "late" : "late [2, 4, 6]");
}

TEST_F(Processes, AFaultThatIsNeverThrownGoesToStderrOnce) {
  for (const char* scenario : {"never_wait", "drop_faulty_stream"}) {
    const Outcome outcome = run_subject(scenario);
    EXPECT_OUTCOME(outcome, 0, "never thrown", "77");
    EXPECT_EQ(outcome.output.find("never thrown"), outcome.output.rfind("never thrown"));
    EXPECT_LT(outcome.output.find("never thrown"), outcome.output.find("the stream is gone"));
  }
}

TEST_F(Processes, AForkedChildComputesOrIsToldWhyNot) {
  EXPECT_OUTCOME(run_subject("fork_after_use"), 0, gpu ? "forked" : "child 4194304",
                 "child's status 0, parent again 4194304");
}

TEST_F(Processes, AnUnknownDeviceListsTheChoices) {
  for (const std::string name : {"gpu", "cuda:", "cuda:1x"}) {
    EXPECT_OUTCOME(run_subject("name_device", {"FUSEVEC_DEVICE=" + name}), 1, "DeviceError", name, "cuda:N");
  }
  EXPECT_OUTCOME(run_subject("name_device", {"FUSEVEC_DEVICE=cuda:999"}), 1, "DeviceError", "unavailable");
}

TEST_F(Processes, WithoutADriverTheDefaultIsTheCpu) {
  if (::dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) GTEST_SKIP() << "this machine has a driver";
  EXPECT_OUTCOME(run_subject("name_device", {"FUSEVEC_DEVICE="}), 0, "cpu");
  const Outcome chosen = run_subject("name_device", {"FUSEVEC_DEVICE=cuda"});
  EXPECT_OUTCOME(chosen, 1, "DeviceError", "FUSEVEC_DEVICE");
  EXPECT_THAT(chosen.output, testing::ContainsRegex("no NVIDIA driver|built without CUDA"));
}

}  // namespace
