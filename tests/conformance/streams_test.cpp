// Streams, scopes and threads. The simulator delays its streams here, so that a missing event shows.

#include <barrier>
#include <thread>

#include "device/simulator/controls.hpp"
#include "support/harness.hpp"

namespace {

using namespace fv::test;

constexpr Index n = 3000;

template <class F>
auto on(const fv::Stream& stream, F f) {
  const fv::Scope scope({.stream = stream});
  return f();
}

void in_threads(int count, const std::function<void(int)>& body) {
  std::barrier start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int t = 0; t < count; ++t) {
    threads.emplace_back([&, t] {
      start.arrive_and_wait();
      EXPECT_NO_THROW(body(t));
    });
  }
}

fv::Vector<Index> multiples(Index k) { return fv::iota(n) * k; }
std::vector<Index> host_multiples(Index k) {
  return table(n, [&](Index i) { return i * k; });
}
fv::Vector<int> faulty() { return fv::Vector<int>{1, 2, 3}[{0, 77}]; }

class Streams : public testing::Test {
 protected:
  fv::device::simulator::DelayStreams delay;
  fv::Device device = fv::default_device();
  fv::Device other = device == fv::Device::cpu() ? fv::Device::simulator() : fv::Device::cpu();
  fv::Stream a{device}, b{device};
};

TEST_F(Streams, AResultPassesFromStreamToStream) {
  const auto x = on(a, [] { return multiples(1); });
  const auto y = on(b, [&] { return fv::evaluate(x * 3); });
  EXPECT_EQ(y.to_host(), host_multiples(3));
}

TEST_F(Streams, AnUpdateInPlaceWaitsForAnotherStreamsRead) {
  auto x = on(a, [] { return multiples(1); });
  const auto y = on(b, [&] { return fv::evaluate(x * 3); });
  EXPECT_EQ(on(a, [&] { return (x *= 5).to_host(); }), host_multiples(5));
  EXPECT_EQ(y.to_host(), host_multiples(3));
}

TEST_F(Streams, ReuseOfMemoryWaitsForAnotherStreamsRead) {
  auto x = on(a, [] { return multiples(1); });
  const auto y = on(b, [&] { return fv::evaluate(x * 3); });
  x = {};
  EXPECT_EQ(on(a, [] { return multiples(7).to_host(); }), host_multiples(7));
  EXPECT_EQ(y.to_host(), host_multiples(3));
}

TEST_F(Streams, ALengthOnTheDevicePassesTooAndUnusedCapacityComesBack) {
  const auto x = multiples(1);
  auto few = on(a, [&] { return fv::evaluate(fv::filter(x, x < 3)); });
  auto tripled = on(b, [&] { return fv::evaluate(few * 3); });
  const Meter meter;
  EXPECT_EQ(few.size(), 3);
  EXPECT_EQ(tripled.size(), 3);
  EXPECT_EQ(meter.host_waits(), 1);
  EXPECT_THAT(tripled.to_host(), testing::ElementsAre(0, 3, 6));

  const Meter dropping;
  few = tripled = {};
  EXPECT_EQ(dropping.bytes_live(), -(3 + 3 + 1) * Index{sizeof(Index)});
}

TEST_F(Streams, AWrappedStreamMayComeAndGo) {
  fv::Vector<Index> x = multiples(1);
  for (int i = 0; i < 3; ++i) {
    const fv::Scope scope({.stream = fv::Stream::wrap(device, a.native_handle())});
    x *= 2;
  }
  EXPECT_EQ(x.to_host(), host_multiples(8));
}

TEST_F(Streams, WrappingAgainAndAgainHoldsMemoryFlat) {
  const auto x = multiples(1);
  const auto step = [&] { on(fv::Stream::wrap(device, nullptr), [&] { return fv::sum(x).get(); }); };
  step();
  const Meter meter;
  for (int i = 0; i < 20; ++i) step();
  EXPECT_EQ(meter.bytes_live(), 0);
}

TEST_F(Streams, AFaultIsThrownByItsOwnStreamOnly) {
  const auto bad = on(a, faulty);
  EXPECT_NO_THROW(b.synchronize());
  EXPECT_ERROR(fv::IndexError, a.synchronize(), "77");
  EXPECT_NO_THROW(bad.to_host());
}

TEST_F(Streams, SynchronizeCoversStreamsThatScopesChose) {
  const auto bad = on(a, faulty);
  EXPECT_ERROR(fv::IndexError, fv::synchronize(), "77");
}

TEST_F(Streams, AFaultFollowsItsResultButNotAnEarlierOne) {
  const auto good = on(a, [] { return multiples(1); });
  const auto bad = on(a, faulty);
  const auto derived = on(b, [&] { return fv::evaluate(bad * 2); });
  EXPECT_EQ(good.to_host(), host_multiples(1));
  EXPECT_ERROR(fv::IndexError, derived.to_host(), "77");
  EXPECT_NO_THROW(a.synchronize());
}

TEST_F(Streams, AFaultIsThrownBeforeItsResultLeavesTheDevice) {
  EXPECT_ERROR(fv::IndexError, faulty().to(other), "77");
}

TEST_F(Streams, AFaultOutlivesItsThread) {
  fv::Vector<int> bad;
  std::thread([&] { bad = faulty(); }).join();
  EXPECT_NO_THROW(fv::synchronize());
  EXPECT_ERROR(fv::IndexError, bad.to_host(), "77");
}

TEST_F(Streams, ScopesNestAndBelongToTheirThread) {
  const fv::Vector<Index> here = multiples(1);
  const fv::Scope outer({.device = other});
  {
    const fv::Scope inner({.fuse = false});
    EXPECT_EQ(fv::iota(1).device(), other);
    EXPECT_EQ(fv::evaluate(here * 3).device(), device);
    EXPECT_EQ(on(a, [] { return fv::iota(1).device(); }), device);
  }
  std::thread([&] { EXPECT_EQ(fv::iota(1).device(), device); }).join();
  EXPECT_EQ(fv::Vector<int>{1}.device(), other);
}

TEST_F(Streams, ScopesMayEndOutOfOrder) {
  std::optional<fv::Scope> first(std::in_place, fv::Scope::Options{.device = other});
  {
    const fv::Scope second({.fuse = false});
    first.reset();
    EXPECT_EQ(fv::iota(1).device(), device);
  }
  EXPECT_EQ(fv::iota(1).device(), device);
}

TEST_F(Streams, AScopeRefusesAnotherDevicesStream) {
  EXPECT_ERROR(fv::ValueError, fv::Scope({.device = other, .stream = a}), "Scope", device.name(),
               other.name());
}

TEST_F(Streams, BuildingEvaluatingAndDestroyingMayEachHaveAThread) {
  fv::Expr<Index> lazy;
  fv::Vector<Index> result;
  std::thread([&] { lazy = multiples(1) * 3; }).join();
  std::thread([&] { result = std::exchange(lazy, {}); }).join();
  std::thread([&] { EXPECT_EQ(std::exchange(result, {}).to_host(), host_multiples(3)); }).join();
}

TEST_F(Streams, EightThreadsShareVectors) {
  const fv::Vector<Index> shared = multiples(1);
  const fv::Vector<Index> few = fv::filter(shared, shared < 3);
  in_threads(8, [&](int t) {
    for (int round = 0; round < 5; ++round) {
      fv::Vector<Index> mine = shared;
      mine *= t;
      mine *= round;
      EXPECT_EQ(fv::sum(mine).get(), n * (n - 1) / 2 * t * round);
      EXPECT_THAT(few.to_host(), testing::ElementsAre(0, 1, 2));
    }
  });
  EXPECT_EQ(shared.to_host(), host_multiples(1));
}

TEST_F(Streams, EightThreadsShareOneStream) {
  in_threads(8, [&](int t) {
    const fv::Scope scope({.stream = a});
    for (int round = 0; round < 5; ++round) EXPECT_EQ(fv::sum(multiples(t)).get(), n * (n - 1) / 2 * t);
  });
}

TEST_F(Streams, OneKernelWantedByAllIsCompiledOnce) {
  static Index unseen = 918273;
  ++unseen;
  const Meter meter;
  in_threads(8, [](int t) {
    EXPECT_EQ(fv::evaluate(fv::iota(2) * fv::literal(unseen) + t).to_host()[1], unseen + t);
  });
  EXPECT_EQ(meter.new_kernels(), 1);
}

}  // namespace
