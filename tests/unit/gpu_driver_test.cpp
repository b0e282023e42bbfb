// The code that calls the real CUDA driver, against processes/mock_driver.cpp.

#include <gmock/gmock.h>

#include "support/subject.hpp"

namespace fusevec::test {
namespace {

class GpuDriver : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(mock_folder() / "libcuda.so.1")) GTEST_SKIP() << "built without CUDA";
  }

  static std::filesystem::path mock_folder() { return tests_folder() / "mock_driver"; }

  static std::vector<std::string> settings(const std::string& variant, const std::string& device = "cuda") {
    return {"LD_LIBRARY_PATH=" + mock_folder().string() + ':' + support::environment("LD_LIBRARY_PATH"),
            "MOCK_DRIVER=" + variant, "FUSEVEC_DEVICE=" + device};
  }

  static Outcome run(const std::string& scenario, const std::string& variant,
                     const std::string& device = "cuda") {
    return run_subject(scenario, settings(variant, device));
  }
};

TEST_F(GpuDriver, IsTheDefaultWhereThereIsOne) { EXPECT_OUTCOME(run("name_device", "", ""), 0, "cuda:0"); }

TEST_F(GpuDriver, KeepsTheDriversRules) {
  EXPECT_OUTCOME(run("exercise_driver", ""), 0, "Mock GPU, sm_90: same");
}

TEST_F(GpuDriver, GivesPtxToAGpuNewerThanNvrtc) { EXPECT_OUTCOME(run("compute", "newer_gpu"), 0, "total"); }

TEST_F(GpuDriver, SaysWhyItIsUnavailable) {
  EXPECT_OUTCOME(run("name_device", "old"), 1, "DeviceError", "too old", "11.4", "update the driver");
  EXPECT_OUTCOME(run("name_device", "stub"), 1, "DeviceError", "stub", "no NVIDIA driver");
  EXPECT_OUTCOME(run("name_device", "no_gpu"), 1, "DeviceError", "no GPU", "CUDA_VISIBLE_DEVICES");
  EXPECT_OUTCOME(run("name_device", "incomplete"), 1, "DeviceError", "cuLaunchKernel");
  EXPECT_OUTCOME(run("name_device", "sm_70"), 1, "DeviceError", "too old", "sm_70", "sm_75");
  EXPECT_OUTCOME(run("second_gpu", ""), 1, "DeviceError", "cuda:1", "from 0 to 0");
}

TEST_F(GpuDriver, TheSuiteSkipsOnlyWhereThereIsNoneToStart) {
  const auto start_suite = [](const std::string& variant) {
    return run_subject("--gtest_filter=-*", settings(variant), "conformance_tests");
  };
  EXPECT_OUTCOME(start_suite(""), 0, "cuda:0");
  for (const char* variant : {"stub", "no_gpu"}) EXPECT_OUTCOME(start_suite(variant), 77, "unavailable");
  for (const char* variant : {"broken", "old", "incomplete", "sm_70"}) {
    EXPECT_OUTCOME(start_suite(variant), 1, "unavailable");
  }
}

TEST_F(GpuDriver, TheDefaultFallsBackToTheCpu) {
  for (const char* variant : {"old", "stub", "no_gpu", "sm_70"}) {
    EXPECT_OUTCOME(run("name_device", variant, ""), 0, "cpu");
  }
}

TEST_F(GpuDriver, RefusesAHostPointer) {
  EXPECT_OUTCOME(run("borrow_host_memory", ""), 1, "cuda:0", "can reach");
}

TEST_F(GpuDriver, NamesAForkAndLeavesTheChildItsCpu) {
  EXPECT_OUTCOME(run("fork_after_use", ""), 0, "forked", "on the CPU 4194304", "child's status 0");
}

TEST_F(GpuDriver, OutlivesStaticObjects) { EXPECT_OUTCOME(run("keep_static_objects", ""), 0, "late"); }

}  // namespace
}  // namespace fusevec::test
