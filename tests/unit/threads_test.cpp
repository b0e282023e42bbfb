// The CPU device shares oneTBB with the application.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "fusevec/order.hpp"
#include "fusevec/text.hpp"
#include "support/subject.hpp"

namespace fusevec {
namespace {

template <class Function>
void in_cancelled_task(const Function& function) {
  tbb::task_group group;
  group.run_and_wait([&] {
    group.cancel();
    const Scope scope({.device = Device::cpu()});
    function();
  });
}

TEST(CpuThreads, ASortFinishesInACancelledTask) {
  std::vector<int> rising(1 << 20), sorted;
  std::iota(rising.begin(), rising.end(), 0);
  const std::vector<int> falling(rising.rbegin(), rising.rend());
  in_cancelled_task([&] { sorted = sort(Vector<int>(falling)).to_host(); });
  EXPECT_TRUE(sorted == rising);
}

TEST(CpuThreads, AKernelFinishesInACancelledTask) {
  std::vector<int> marks(64, 0);
  in_cancelled_task([&] {
    Vector<int> v(marks);
    Kernel({"v"}, "v[blockIdx.x] = 7;").launch({.grid = {64}}, out(v));
    marks = v.to_host();
  });
  EXPECT_EQ(std::count(marks.begin(), marks.end(), 7), 64);
}

TEST(CpuThreads, TheEnvironmentSetsTheirNumber) {
  for (const std::string count : {"1", "2", "5"}) {
    const test::Outcome outcome = test::run_host_subject("count_threads", {"FUSEVEC_THREADS=" + count});
    EXPECT_OUTCOME(outcome, 0, "CPU, " + count, fmt::format("sorted 1, met {},", count));
#ifndef __SANITIZE_THREAD__  // There the workers end with their launch.
    EXPECT_OUTCOME(outcome, 0, fmt::format("threads {}.", count));
#endif
  }
  for (const std::string bad : {"0", "-2", "two", "2x", "1025", "99999999999"}) {
    EXPECT_OUTCOME(test::run_host_subject("count_threads", {"FUSEVEC_THREADS=" + bad}), 1, "FUSEVEC_THREADS",
                   bad);
  }
}

}  // namespace
}  // namespace fusevec
