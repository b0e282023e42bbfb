// Large graphs, long arrays, long runs, and the memory that they may take.

#include <malloc.h>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

TEST(Scale, AChainOfAHundredThousandOperations) {
  auto host = random_values<std::uint32_t>(100, 1);
  const auto first = host;
  const auto x = upload(host);
  fv::Expr<std::uint32_t> chain = x;
  for (int i = 0; i < 50'000; ++i) chain = chain * 3 + x;
  for (std::size_t k = 0; k < host.size(); ++k) {
    for (int i = 0; i < 50'000; ++i) host[k] = host[k] * 3 + first[k];
  }
  expect(is(chain, host));
}

TEST(Scale, AChainOfStencilsDoesNotMultiplyItsWork) {
  auto host = random_values<std::uint32_t>(777, 1);
  auto field = upload(host);
  for (int step = 0; step < 60; ++step) {
    field = fv::shift(field, 1, 0) + field + fv::shift(field, -1, 0);
    host = table(777,
                 [&](Index i) { return (i > 0 ? host[i - 1] : 0) + host[i] + (i < 776 ? host[i + 1] : 0); });
  }
  expect(is(field, host));
}

TEST(Scale, ALongLoopHoldsMemoryFlat) {
  fv::Vector<Index> v{0, 1, 2};
  const auto run = [&](int iterations) {
    for (int i = 0; i < iterations; ++i) v = fv::reverse(v) + 1;
    fv::synchronize();
  };
  run(2'000);
  const Meter meter;
  const std::size_t host_bytes = mallinfo2().uordblks;
  run(100'000);
  EXPECT_LE(meter.bytes_live(), 0);
  EXPECT_LT(mallinfo2().uordblks, host_bytes + 400'000);
  EXPECT_EQ(meter.new_kernels(), 0);
  expect(is(v, {102'000, 102'001, 102'002}));
}

class Beyond32Bits : public testing::Test {
 protected:
  void SetUp() override {
    if (on_simulator()) GTEST_SKIP() << "the simulator would take hours";
  }

  static constexpr Index n = (Index{1} << 32) + 777;
};

TEST_F(Beyond32Bits, PositionsAndCounts) {
  const auto i = fv::iota(n);
  expect(is(fv::count(i >= 5), n - 5), is(fv::find(i == n - 3), n - 3), is(fv::argmax(i), n - 1));
}

TEST_F(Beyond32Bits, AStoredArray) {
  fv::Vector<std::uint8_t> v = fv::cast<std::uint8_t>(fv::iota(n) >> 25);
  v.set(n - 2, 255);
  expect(is(v[fv::Vector<Index>{0, (Index{1} << 31) + 1, (Index{1} << 32) - 1, n - 2, n - 1}],
            {0, 64, 127, 255, 128}));
  expect(is(fv::count(v == 128), 776));
}

/// The most memory taken beyond what was live at its start. Ballast lifts the live bytes to the old peak.
class PeakMeter {
 public:
  Index bytes() const { return fv::stats().bytes_peak - start_; }

 private:
  fv::Vector<std::uint8_t> ballast_ =
      fv::Vector<std::uint8_t>::uninitialized(fv::stats().bytes_peak - fv::stats().bytes_live);
  Index start_ = fv::stats().bytes_live;
};

class Memory : public testing::Test {
 protected:
  /// A stream's fixed scratch memory is not counted: a first evaluation allocates it.
  template <class Handle>
  static Index peak_of(const Handle& expression) {
    fv::evaluate(expression);
    fv::synchronize();
    const PeakMeter meter;
    fv::evaluate(expression);
    fv::synchronize();
    return meter.bytes();
  }

  const Index n = on_simulator() ? 1 << 16 : 1 << 22;
  const Index bytes = 4 * n;
  const Index scratch = bytes / 100;
  const fv::Vector<std::uint32_t> x{random_values<std::uint32_t>(n, 1)};
};

TEST_F(Memory, AFusedPlanAllocatesOnlyItsOutputs) {
  EXPECT_THAT(peak_of(x * x + fv::reverse(x)),
              testing::AllOf(testing::Ge(bytes), testing::Le(bytes + scratch)));
  EXPECT_LE(peak_of(fv::sum(fv::filter(x * x, x > 7))), scratch);
  EXPECT_LE(peak_of(fv::max(fv::inclusive_scan(x, fv::maximum) - x)), scratch);
  EXPECT_LE(peak_of(fv::inclusive_scan(x)), bytes + scratch);
}

TEST_F(Memory, ScansKeepNoScratchThatGrowsPastOnePercent) {
  fv::evaluate(fv::inclusive_scan(fv::slice(x, 0, 64)));
  const Meter meter;
  fv::evaluate(fv::inclusive_scan(x));
  fv::synchronize();
  // The simulator's miniature tiles need more of it.
  EXPECT_LE(meter.bytes_live(), on_simulator() ? bytes / 4 : scratch);
}

TEST_F(Memory, ASortTakesOneCopyOfItsKeys) { EXPECT_LE(peak_of(fv::sort(x)), 2 * bytes + bytes / 4); }

TEST_F(Memory, AnUpdateInPlaceAllocatesNoArray) {
  fv::Vector<std::uint32_t> v = x + 1;
  const PeakMeter meter;
  v += 1;
  v.set(5, 0);
  EXPECT_LE(meter.bytes(), scratch);
}

TEST_F(Memory, ASelectiveFilterGivesItsCapacityBack) {
  const auto few = fv::filter(x, x % 1'000 == 0);
  const auto expected = few.to_host();
  const Meter meter;
  {
    const fv::Vector<std::uint32_t> kept = few;
    EXPECT_EQ(kept.size(), std::ssize(expected));
    expect(is(kept, expected));
    EXPECT_LE(meter.bytes_live(), scratch);
  }
  EXPECT_EQ(meter.bytes_live(), 0);
}

TEST_F(Memory, ABoundDoesNotDoubleForEver) {
  fv::Vector<int> frontier{7, 7, 7};
  const PeakMeter meter;
  for (int round = 0; round < 64; ++round) frontier = fv::unique(fv::concat(frontier, frontier));
  EXPECT_LT(meter.bytes(), 256 << 20);
  expect(is(frontier, {7}));
}

}  // namespace
