// After a failure, destinations are unchanged, nothing has leaked, and the device works.

#include "device/simulator/controls.hpp"
#include "runtime/context.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/request.hpp"
#include "support/harness.hpp"

namespace {

using namespace fv::test;
using fv::device::simulator::FailAllocations;
using fv::device::simulator::FailLaunches;
using testing::ElementsAre;

constexpr Index n = 2000;

/// Runs `update` on the simulator with memory running out at its first allocation, its second, and so on.
void fail_each_allocation(const std::function<void(fv::Vector<Index>&, fv::Vector<Index>&)>& update) {
  const fv::Device device = fv::Device::simulator();
  const fv::Scope scope({.device = device});
  const std::vector<Index> start = table(n, [](Index i) { return i * 7919 % n; });
  fv::Vector<Index> expected_x(start), expected_y(start);
  update(expected_x, expected_y);
  const std::pair expected(expected_x.to_host(), expected_y.to_host());

  const Meter meter;
  for (int successes = 0;; ++successes) {
    SCOPED_TRACE("after " + std::to_string(successes) + " allocations");
    ASSERT_LT(successes, 50);
    ASSERT_EQ(meter.bytes_live(), 0);
    // A new stream has no scratch memory yet, and a trimmed pool must ask the driver for everything.
    const fv::Scope fresh({.stream = fv::Stream(device)});
    fv::Vector<Index> x(start), y(start);
    device.trim();
    bool failed = false;
    try {
      const FailAllocations failure(successes);
      update(x, y);
    } catch (const fv::OutOfMemory&) {
      failed = true;
      ASSERT_EQ(x.to_host(), start);
      ASSERT_EQ(y.to_host(), start);
      update(x, y);
    }
    ASSERT_EQ(std::pair(x.to_host(), y.to_host()), expected);
    if (!failed) {
      EXPECT_GT(successes, 0);
      return;
    }
  }
}

TEST(Failures, OutOfMemoryInAPlanThatAlsoUpdatesInPlace) {
  fail_each_allocation([](auto& x, auto& y) {
    fv::assign(std::tie(x, y), x + 1, fv::reverse(fv::inclusive_scan(y - fv::max(y))));
  });
}

TEST(Failures, OutOfMemoryInASort) {
  fail_each_allocation([](auto& x, auto& y) { fv::assign(std::tie(x, y), x + 1, fv::sort(y)); });
}

TEST(Failures, OutOfMemoryAfterAWaitForALength) {
  fail_each_allocation([](auto& x, auto& y) { fv::assign(std::tie(x, y), x + 1, fv::iota(fv::max(y))); });
}

TEST(Failures, OutOfMemoryInAScatter) {
  fail_each_allocation([](auto& x, auto& y) { x = fv::scatter(x, y, fv::cumsum(x) - fv::sum(y)); });
}

TEST(Failures, OutOfMemoryForAStreamOrWhileGivingBackCapacity) {
  const fv::Scope scope({.device = fv::Device::simulator()});
  const fv::Vector<Index> few = fv::filter(fv::iota(n), fv::iota(n) < 3);
  few.device().trim();
  const FailAllocations failure;
  EXPECT_ERROR(fv::OutOfMemory, fv::Stream(few.device()), "simulator");
  EXPECT_THAT(few.to_host(), ElementsAre(0, 1, 2));
}

TEST(Failures, AnAbsurdLengthIsOutOfMemory) {
  fv::Vector<int> v{1, 2, 3};
  const Meter meter;
  EXPECT_ERROR(fv::OutOfMemory, v = fv::full(Index{1} << 46, 1), "281474976710656 bytes", v.device().name());
  EXPECT_ERROR(fv::OutOfMemory, fv::Vector<double>::uninitialized(Index{1} << 48), "bytes");
  EXPECT_ERROR(fv::ValueError, fv::Vector<int>::uninitialized((Index{1} << 48) + 1), "2^48");
  EXPECT_ERROR(fv::ShapeError, fv::Vector<int>::uninitialized(-2), "-2");
  EXPECT_EQ(meter.bytes_live(), 0);
  EXPECT_THAT((v * 2).to_host(), ElementsAre(2, 4, 6));
}

TEST(Failures, ACompileErrorInALaterKernelChangesNothing) {
  fv::Vector<int> x{1, 2, 3}, y{4, 5};
  const fv::Function<int(int)> broken({"a"}, "return a + misspelt;");
  const Meter meter;
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_ERROR(fv::CompileError, fv::assign(std::tie(x, y), x + 1, broken(y - fv::max(y))), "misspelt");
  }
  EXPECT_EQ(meter.launches(), 0);
  EXPECT_EQ(meter.bytes_live(), 0);
  EXPECT_THAT(x.to_host(), ElementsAre(1, 2, 3));
  EXPECT_THAT(y.to_host(), ElementsAre(4, 5));
}

TEST(Failures, AFailedLaunchIsADeviceErrorAndLeaksNothing) {
  const fv::Scope scope({.device = fv::Device::simulator()});
  const fv::Vector<Index> x = fv::iota(n);
  fv::evaluate(x - fv::max(x));
  const Meter meter;
  for (const int successes : {0, 1}) {
    const FailLaunches failure(successes);
    EXPECT_ERROR(fv::DeviceError, fv::evaluate(x - fv::max(x)), "launch");
  }
  EXPECT_EQ(meter.bytes_live(), 0);
}

TEST(Failures, ThePlanCacheStaysInItsBoundAndQueuedWorkSurvivesEviction) {
  const fv::device::simulator::DelayStreams delay;
  const auto times = [](Index k) { return fv::iota(3) * fv::literal(k); };
  const fv::Vector<Index> queued = times(-5);
  for (std::size_t k = 0; k < fv::runtime::most_cached_plans + 10; ++k) {
    const fv::detail::Fields roots = fv::detail::fields_of(times(static_cast<Index>(k)));
    const fv::runtime::Request request(roots);
    fv::runtime::find_plan(request.walk().signature(),
                           {&fv::runtime::current_context(nullptr).device, true, false});
  }
  EXPECT_EQ(fv::runtime::cached_plan_count(), fv::runtime::most_cached_plans);
  EXPECT_THAT(queued.to_host(), ElementsAre(0, -5, -10));
  const Meter meter;
  EXPECT_THAT(times(-5).to_host(), ElementsAre(0, -5, -10));
  EXPECT_EQ(meter.new_kernels(), 1);
}

}  // namespace
