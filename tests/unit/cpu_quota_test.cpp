#include "support/cpu_quota.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "support/files.hpp"

namespace fusevec::support {
namespace {

/// A made-up process, whose control groups are in a folder with a space in its name.
class CpuQuota : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder.path() / name).parent_path());
    std::ofstream(folder.path() / name, std::ios::app) << text << '\n';
  }
  void mount(const std::string& root, const std::string& name, const std::string& type_and_options) const {
    write("mountinfo", "37 36 0:33 " + root + " " + folder.path().string() + "/c\\040g/" + name +
                           " rw,relatime shared:9 - " + type_and_options);
  }
  std::optional<int> quota() const { return cpu_quota(folder.path()); }

  TemporaryFolder folder;
};

TEST_F(CpuQuota, Version2TakesTheLeastOfAGroupAndThoseAboveIt) {
  mount("/", "all", "cgroup2 cgroup2 rw");
  write("cgroup", "0::/pod/a:b");
  write("c g/all/pod/a:b/cpu.max", "max 100000");
  write("c g/all/other/cpu.max", "100000 100000");
  EXPECT_EQ(quota(), std::nullopt);
  write("c g/all/cpu.max", "800000 100000");
  EXPECT_EQ(quota(), 8);
  write("c g/all/pod/cpu.max", "250000 100000");
  EXPECT_EQ(quota(), 3);
}

TEST_F(CpuQuota, Version1IsFoundBelowTheRootOfAContainersMount) {
  mount("/docker/7", "set", "cgroup cgroup rw,cpuset");
  mount("/docker/7", "cpu", "cgroup cgroup rw,cpu,cpuacct");
  mount("/", "all", "cgroup2 cgroup2 rw");
  write("cgroup", "3:cpuset:/docker/7\n2:cpu,cpuacct:/docker/7/job\n0::/");
  write("c g/cpu/cpu.cfs_quota_us", "-1");
  write("c g/cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(quota(), std::nullopt);
  write("c g/cpu/job/cpu.cfs_quota_us", "5000");
  write("c g/cpu/job/cpu.cfs_period_us", "100000");
  EXPECT_EQ(quota(), 1);
}

TEST_F(CpuQuota, WhatIsMissingDamagedOrAnothersSetsNone) {
  EXPECT_EQ(quota(), std::nullopt);
  mount("/theirs", "theirs", "cgroup2 cgroup2 rw");
  mount("/", "all", "cgroup2 cgroup2 rw");
  write("mountinfo", "cgroup2");
  write("cgroup", "nonsense\n0::/ours");
  write("c g/theirs/cpu.max", "100000 100000");
  write("c g/all/ours/cpu.max", "100000 0");
  EXPECT_EQ(quota(), std::nullopt);
}

}  // namespace
}  // namespace fusevec::support
