// Operations whose result's length depends on the data, and what can be done with such a length.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

void expect_filter(Index n, double share, Index offset) {
  const auto host = random_values<int>(n, 1);
  const auto mask = random_mask(n, share, 2);
  expect(is(fv::filter(upload(host, offset), upload(mask, offset)), selected(host, mask)));
}

TEST(CompactSweep, FilterKeepsNoneFewHalfOrAll) {
  for (const double share : {0.0, 0.001, 0.5, 1.0}) {
    sweep(lengths(), [&](Index n) { expect_filter(n, share, share == 0.5 ? 1 : 0); });
  }
}

TEST(CompactSweep, FilterThroughEveryLevelOfLookBack) {
  sweep({deep_lengths().back()}, [](Index n) { expect_filter(n, 0.4, 0); });
}

TEST(CompactSweep, SiblingFiltersWithProducersAndConsumers) {
  sweep(lengths(), [](Index n) {
    const auto host = random_values<std::uint8_t>(n, 1);
    const auto low = each([](int a) { return a < 100; }, host),
               odd = each([](int a) { return a % 2 == 1; }, host);
    const auto x = upload(host);
    expect(is(fv::filter(x * 0.5, x < 100) + 1, selected(each([](int a) { return a * 0.5 + 1; }, host), low)),
           is(fv::filter(x, [](auto a) { return a % 2 == 1; }), selected(host, odd)),
           is(fv::nonzero(x < 100), selected(table(n, std::identity{}), low)));
  });
}

TEST(CompactSweep, PartitionIsStable) {
  sweep(lengths(), [](Index n) {
    auto host = random_values<int>(n, 1);
    const auto test = [](auto a) { return a % 3 == 0; };
    const auto [parts, count] = fv::partition(upload(host), test);
    const Index point = std::stable_partition(host.begin(), host.end(), test) - host.begin();
    expect(is(parts, host), is(count, point));
  });
}

TEST(CompactSweep, RunsOfEqualKeys) {
  for (const Index run : {1, 4, 3'000}) {
    sweep(lengths(), [&](Index n) {
      const auto keys = random_runs(n, run, 1);
      const auto host = random_values<std::uint32_t>(n, 2);
      const auto offsets = run_offsets(keys);
      const std::vector<Index> starts(offsets.begin(), offsets.end() - 1);
      const auto k = upload(keys);
      const auto x = upload(host, 1);
      const auto [heads, sums] = fv::reduce_by_key(k, x);
      expect(is(heads, picked(keys, starts)), is(sums, reduced_segments(host, offsets, 0u, std::plus<>{})));
      if (run == 1) return;
      expect(is(fv::unique(k), picked(keys, starts)),
             is(fv::unique_by_key(k, x).second, picked(host, starts)),
             is(fv::run_lengths(k).second,
                table(std::ssize(starts), [&](Index s) { return offsets[s + 1] - offsets[s]; })));
    });
  }
}

TEST(CompactSweep, ReduceByKeyKeepsTheOrderAndTheFirstKey) {
  const Index n = large_length();
  for (const Index run : {Index{5}, n / 3}) {
    const auto keys = random_runs(n, run, 1);
    const auto host = random_affines(n, 2);
    const auto offsets = run_offsets(each([](int key) { return key / 2; }, keys));
    const auto [heads, totals] =
        fv::reduce_by_key(upload(keys), upload(host), compose, [](auto a, auto b) { return a / 2 == b / 2; });
    expect(is(heads, picked(keys, {offsets.begin(), offsets.end() - 1})),
           is(totals, reduced_segments(host, offsets, Affine{1, 0}, compose)));
  }
}

TEST(CompactSweep, RepeatByCounts) {
  sweep(lengths_up_to(medium_length()), [](Index n) {
    const auto host = random_values<float>(n, 1);
    auto counts = whole_numbers<int>(n, 0, 2, 2);
    if (n % 2 == 1) counts[n / 2] = 3'000;
    std::vector<float> expected;
    for (Index i = 0; i < n; ++i) expected.insert(expected.end(), counts[i], host[i]);
    expect(is(fv::repeat(upload(host), upload(counts)), expected));
  });
}

TEST(Compact, EqualityIsTheOperatorUnlessGiven) {
  const fv::Vector<float> x{-0.f, 0.f, nan32, nan32, 2, 2.5};
  const auto [values, counts] = fv::run_lengths(x);
  expect(is(values, {-0.f, nan32, nan32, 2, 2.5}), is(counts, {2, 1, 1, 1, 1}));
  const auto same_floor = [](auto a, auto b) { return fv::floor(a) == fv::floor(b); };
  const auto [keys, positions] = fv::unique_by_key(x, fv::iota(6), same_floor);
  expect(is(fv::unique(x, same_floor), {-0.f, nan32, nan32, 2}), is(keys, {-0.f, nan32, nan32, 2}),
         is(positions, {0, 2, 3, 4}));
}

TEST(Compact, BadInput) {
  const auto x = fv::iota(17), y = fv::iota(23);
  EXPECT_ERROR(fv::ShapeError, fv::filter(x, y > 0), "filter", "17", "23");
  EXPECT_ERROR(fv::ShapeError, fv::partition(x, y > 0), "partition", "17", "23");
  EXPECT_ERROR(fv::ShapeError, fv::reduce_by_key(x, y), "reduce_by_key", "17", "23");
  EXPECT_ERROR(fv::ShapeError, fv::unique_by_key(x, y), "unique_by_key", "17", "23");
  EXPECT_ERROR(fv::ShapeError, fv::repeat(x, y), "repeat", "17", "23");
  EXPECT_ERROR(fv::ShapeError, fv::repeat(fv::Vector<float>{1, 2, 3}, fv::Vector<int>{9, -4, 9}).to_host(),
               "repeat", "-4");
}

/// `kept` is {5, 8, 6, 9}, and only the device knows that.
class DeviceLengths : public testing::Test {
 protected:
  const fv::Vector<int> x{5, 1, 8, 2, 6, 9, 3};
  const fv::Expr<int> lazy = fv::filter(x, x > 4);
  const fv::Vector<int> kept = lazy;
};

TEST_F(DeviceLengths, OnlySizeWaits) {
  const Meter meter;
  const fv::Vector<int> again = fv::filter(kept, kept > 5);
  const auto [sums, count] = fv::evaluate(fv::inclusive_scan(again), fv::length(again));
  EXPECT_EQ(meter.host_waits(), 0);
  EXPECT_EQ(again.size(), 3);
  EXPECT_EQ(meter.host_waits(), 1);
  expect(is(sums, {8, 14, 23}), is(count, 3));
  EXPECT_EQ(lazy.size(), 4);
  EXPECT_TRUE(fv::filter(x, x > 99).empty());
}

TEST_F(DeviceLengths, ReductionsSeeOnlyKeptElements) {
  for (const fv::Expr<int>& y : {lazy, fv::Expr<int>(kept)}) {
    expect(is(fv::sum(y + 1), 32), is(fv::min(y), 5), is(fv::mean(y), 7), near(fv::variance(y), 2.5, 1e-14),
           is(fv::length(y), 4), is(fv::argmax(y), 3), is(fv::find(y == 6), 2), is(fv::find(y == 1), 4),
           is(fv::all(y > 4), true), is(fv::is_sorted_until(y), 2));
  }
}

TEST_F(DeviceLengths, Rearrange) {
  expect(is(fv::reverse(lazy), {9, 6, 8, 5}), is(fv::shift(lazy, -1, 0), {8, 6, 9, 0}),
         is(fv::rotate(lazy, 1), {8, 6, 9, 5}), is(fv::adjacent_difference(lazy), {5, 3, -2, 3}),
         is(lazy[fv::length(lazy) - 1], 9));
  expect(is(fv::concat(kept, fv::slice(kept, 1, 3), fv::full(1, 0)), {5, 8, 6, 9, 8, 6, 0}));
  expect(is(fv::tile(kept, 2) * 10 + fv::repeat(kept, 2), {55, 85, 68, 98, 56, 86, 69, 99}));
}

TEST_F(DeviceLengths, OrderScatterAndSegments) {
  expect(is(fv::sort(kept), {5, 6, 8, 9}));
  expect(is(fv::lower_bound(fv::filter(fv::iota<int>(7), x > 4), x), {3, 1, 4, 1, 4, 4, 2}));
  expect(is(fv::scatter(fv::zeros<int>(5), lazy - 5, lazy), {5, 6, 0, 8, 9}),
         is(fv::bincount(lazy - 5, 5), {1, 1, 0, 1, 1}));
  expect(is(fv::reduce_segments(kept, 2, 0, std::plus<>{}), {13, 15}));
  expect(is(fv::merge(fv::filter(fv::iota<int>(7), x > 4), fv::Vector<int>{1, 9}), {0, 1, 2, 4, 5, 9}));
}

TEST_F(DeviceLengths, GeneratorsAndSlicesTakeThem) {
  const auto n = fv::length(lazy);
  const Meter meter;
  const auto [numbered, head] = fv::evaluate(lazy * fv::iota(n) + fv::full(n, 1), fv::slice(x, n - 3, n));
  EXPECT_EQ(meter.host_waits(), 0);
  expect(is(numbered, {1, 9, 13, 28}), is(head, {1, 8, 2}));
}

TEST_F(DeviceLengths, ALengthWithNoBoundCostsOneWait) {
  const auto ramp = fv::sequence(fv::sum(x) * 100, 1);
  EXPECT_EQ(fv::explain(ramp).host_waits(), 1);
  const Meter meter;
  const fv::Vector<int> result = ramp;
  EXPECT_EQ(meter.host_waits(), 1);
  expect(is(result, table(3'400, [](Index i) { return static_cast<int>(i + 1); })));
}

TEST_F(DeviceLengths, TheKernelChecksThatTheyMatch) {
  const auto plus_above = [&](int limit) { return kept + fv::filter(x, x < limit); };
  expect(is(plus_above(6), {10, 9, 8, 12}));
  EXPECT_ERROR(fv::ShapeError, plus_above(9).to_host(), "4", "6");
  EXPECT_ERROR(fv::ShapeError, plus_above(3).to_host(), "4", "2");
  expect(is(lazy + fv::iota<int>(4), {5, 9, 8, 12}));
  EXPECT_ERROR(fv::ShapeError, (lazy + fv::iota<int>(5)).to_host(), "4", "5");
}

TEST_F(DeviceLengths, SpareCapacityIsOutOfRange) {
  EXPECT_ERROR(fv::IndexError, lazy[5].get(), "5", "4");
  EXPECT_ERROR(fv::ShapeError, fv::slice(lazy, 0, 6).to_host(), "slice", "6", "4");
  EXPECT_ERROR(fv::ShapeError, fv::slice(x, 0, fv::length(lazy) + 9).to_host(), "slice", "13", "7");
  EXPECT_ERROR(fv::ShapeError, fv::iota(fv::length(lazy) - 9).to_host(), "-5");
}

TEST_F(DeviceLengths, WritesCheckThem) {
  fv::Vector<int> target(std::vector<int>(6));
  target.write(1, lazy);
  expect(is(target, {0, 5, 8, 6, 9, 0}));
  EXPECT_ERROR(fv::ShapeError, (target.write(3, lazy), target.to_host()), "write");
}

TEST(CompactSweep, LaterKernelsStopAtTheDevicesLength) {
  const Index n = medium_length();
  const auto host = random_values<std::uint32_t>(n, 1);
  const auto x = upload(host);
  sweep(lengths_up_to(n), [&](Index count) {
    const fv::Vector<std::uint32_t> tail = fv::filter(x, fv::iota(n) >= n - count);
    const auto sums = scanned(std::vector(host.end() - count, host.end()), std::plus<>{});
    const auto [scan, total] =
        fv::evaluate(fv::inclusive_scan(tail), fv::reduce(fv::reverse(tail), 0u, std::plus<>{}));
    expect(is(scan, sums), is(total, sums.empty() ? 0 : sums.back()));
  });
}

}  // namespace
