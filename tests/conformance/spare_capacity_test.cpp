// Results whose length depends on data give back what they do not use, though nobody asks for their size.

#include <thread>

#include "device/simulator/controls.hpp"
#include "support/harness.hpp"

namespace {

using namespace fv::test;
using testing::ElementsAre;

constexpr Index n = 4000, full_bytes = n * sizeof(int);

class SpareCapacity : public testing::Test {
 protected:
  SpareCapacity() {
    // The stream's scratch memory is there before a meter starts.
    fv::evaluate(between(0, 0));
    fv::synchronize();
  }

  fv::Expr<int> between(int low, int high) const { return fv::filter(x, x >= low && x < high); }

  const fv::Vector<int> x{table(n, [](Index i) { return static_cast<int>(i); })};
};

TEST_F(SpareCapacity, KeptResultsHoldOnlyTheirElements) {
  const Meter meter;
  std::vector<fv::Vector<int>> kept(40);
  for (int i = 0; i < 40; ++i) kept[i] = between(i, i + 1);
  if (!on_cuda()) {
    EXPECT_LT(meter.bytes_live(), 4 * full_bytes);
  }
  EXPECT_EQ(meter.host_waits(), 0);
  fv::synchronize();
  EXPECT_EQ(meter.bytes_live(), 40 * (sizeof(int) + sizeof(Index)));
  for (int i = 0; i < 40; ++i) EXPECT_THAT(kept[i].to_host(), ElementsAre(i));
}

TEST_F(SpareCapacity, ALargerResultMovesOnceItHasLastedOrAtATrim) {
  const Meter meter;
  const fv::Vector<int> lasting = between(0, 1000);
  fv::synchronize();
  EXPECT_GE(meter.bytes_live(), full_bytes);
  for (int i = 0; i < 3; ++i) fv::evaluate(between(0, n));
  fv::synchronize();
  EXPECT_EQ(meter.bytes_live(), 4008);
  const fv::Vector<int> recent = between(0, 1000);
  x.device().trim();
  EXPECT_EQ(meter.bytes_live(), 2 * 4008);
}

TEST_F(SpareCapacity, WhatHasMovedServesAsBeforeWithTheSamePlans) {
  const auto use = [&](bool after_moving) {
    fv::Vector<int> few = between(5, 8);
    if (after_moving) fv::synchronize();
    few = few * 2;
    if (after_moving) fv::synchronize();
    return fv::evaluate(fv::inclusive_scan(few)).to_host();
  };
  EXPECT_THAT(use(false), ElementsAre(10, 22, 36));
  const Meter meter;
  EXPECT_THAT(use(true), ElementsAre(10, 22, 36));
  EXPECT_EQ(meter.new_kernels(), 0);
}

// Plans still see the bound, which the memory no longer has room for.
TEST_F(SpareCapacity, NoReaderOrWriterGoesPastWhatHasMoved) {
  const auto moved = [&] {
    fv::Vector<int> few = between(5, 8);
    fv::synchronize();
    return few;
  };
  EXPECT_EQ(fv::sum(moved()).get(), 18);
  EXPECT_THAT(fv::sort(moved()).to_host(), ElementsAre(5, 6, 7));
  EXPECT_THAT(fv::concat(moved(), fv::reverse(moved())).to_host(), ElementsAre(5, 6, 7, 7, 6, 5));
  EXPECT_ERROR(fv::IndexError, moved()[n - 1].get(), "3999");
  fv::Vector<int> v = moved();
  v = fv::scatter(v, fv::Vector<int>{1}, 0);
  EXPECT_THAT(v.to_host(), ElementsAre(5, 0, 7));
  v = moved();
  v = fv::sort(-v);
  EXPECT_THAT(v.to_host(), ElementsAre(-7, -6, -5));
}

TEST_F(SpareCapacity, AnotherThreadsResultMovesAndKeepsItsFault) {
  const Meter meter;
  fv::Vector<int> faulty;
  std::thread([&] { faulty = fv::filter(x, x[x + 1] == 1); }).join();
  x.device().trim();
  EXPECT_LT(meter.bytes_live(), full_bytes);
  EXPECT_NO_THROW(fv::synchronize());
  EXPECT_ERROR(fv::IndexError, faulty.to_host(), "4000");
}

TEST_F(SpareCapacity, ItIsGivenBackBeforeMemoryRunsOut) {
  if (!on_simulator()) GTEST_SKIP() << "only the simulator's memory runs out on demand";
  const fv::device::simulator::DelayStreams delay;
  x.device().trim();
  std::vector<fv::Vector<int>> kept{between(0, 1), between(1, 2)};
  const fv::device::simulator::LimitAllocations nearly_full(1024);
  for (int i = 2; i < 40; ++i) kept.emplace_back(between(i, i + 1));
  for (int i = 0; i < 40; ++i) EXPECT_THAT(kept[i].to_host(), ElementsAre(i));
}

}  // namespace
