#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

template <class T, class Op>
std::vector<T> exclusive(std::vector<T> values, const std::vector<Index>& offsets, T init, Op op) {
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    T total = init;
    for (Index i = offsets[s]; i < offsets[s + 1]; ++i) total = op(total, std::exchange(values[i], total));
  }
  return values;
}

void expect_sums(Index n, Index offset) {
  const auto host = random_values<std::uint32_t>(n, 1);
  expect(is(fv::inclusive_scan(upload(host, offset)), scanned(host, std::plus<>{})));
}

TEST(ScanSweep, Sums) {
  for (const Index offset : {0, 1}) sweep(lengths(), [&](Index n) { expect_sums(n, offset); });
}

TEST(ScanSweep, SumsThroughEveryLevelOfLookBack) {
  sweep(deep_lengths(), [](Index n) { expect_sums(n, 0); });
}

void expect_left_to_right(Index n) {
  const auto host = random_affines(n, 1);
  const auto x = upload(host);
  const Affine init{3, 5};
  expect(is(fv::inclusive_scan(x, compose), scanned(host, compose)),
         is(fv::exclusive_scan(x, init, compose), exclusive(host, {0, n}, init, compose)));
}

TEST(ScanSweep, KeepsTheOrderAndCountsInitOnce) { sweep(lengths(), expect_left_to_right); }

TEST(ScanSweep, KeepsTheOrderThroughEveryLevelOfLookBack) {
  // Past 1,024 tiles on every device; the host's side of anything longer takes too long.
  sweep({std::min(deep_lengths().back(), Index{9'000'001})}, expect_left_to_right);
}

TEST(ScanSweep, ByKeyWithShortAndLongRuns) {
  for (const Index run : {3, 3'000}) {
    sweep(lengths(), [&](Index n) {
      const auto keys = random_runs(n, run, 1);
      const auto host = random_values<std::uint32_t>(n, 2);
      const auto k = upload(keys, 1);
      const auto x = upload(host);
      const auto offsets = run_offsets(keys);
      expect(is(fv::inclusive_scan_by_key(k, x), scanned_segments(host, offsets, std::plus<>{})),
             is(fv::exclusive_scan_by_key(k, x, 7u), exclusive(host, offsets, 7u, std::plus<>{})));
    });
  }
}

TEST(ScanSweep, ProducersAndConsumersShareItsPass) {
  sweep(lengths(), [](Index n) {
    if (n == 0) return;
    const auto host = whole_numbers<float>(n, -999, 999, 1);
    const auto x = upload(host);
    const auto peaks = scanned(host, [](float a, float b) { return std::max(a, b); });
    const auto falls = each(std::minus<>{}, peaks, host);
    const auto fall = fv::inclusive_scan(x, fv::maximum) - x;
    const auto positives = scanned(each([](float a) -> Index { return a > 0; }, host), std::plus<>{});
    expect(is(fall, falls), is(fv::max(fall), *std::max_element(falls.begin(), falls.end())),
           is(fv::cumsum(x > 0), positives));
  });
}

template <class T>
class ScanTypes : public testing::Test {};
using Widths = testing::Types<std::int8_t, std::uint16_t, std::int64_t>;
TYPED_TEST_SUITE(ScanTypes, Widths);

TYPED_TEST(ScanTypes, ScansWrapAndCumsumWidens) {
  using T = TypeParam;
  using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
  const auto host = random_values<T>(medium_length(), 1);
  const auto sums = scanned(std::vector<std::uint64_t>(host.begin(), host.end()), std::plus<>{});
  const auto x = upload(host, 3);
  expect(is(fv::inclusive_scan(x), std::vector<T>(sums.begin(), sums.end())),
         is(fv::cumsum(x), std::vector<Wide>(sums.begin(), sums.end())));
}

TEST(Scan, DefaultsAndComputedInits) {
  const fv::Vector<int> x{3, 1, 4, 1}, keys{7, 7, 8, 8};
  expect(is(fv::exclusive_scan(x), {0, 3, 4, 8}), is(fv::exclusive_scan(x, 10), {10, 13, 14, 18}),
         is(fv::exclusive_scan_by_key(keys, x), {0, 3, 0, 4}),
         is(fv::inclusive_scan(x > 3, std::logical_or<>{}), {false, false, true, true}));
  expect(is(fv::exclusive_scan(x, fv::max(x), std::multiplies<>{}), {4, 12, 12, 48}));
}

TEST(Scan, ByKeyWithAnOperatorAndAnEquality) {
  const Index n = medium_length();
  const auto keys = random_runs(n, 100, 1);
  const auto host = random_affines(n, 2);
  const auto offsets = run_offsets(each([](int key) { return key / 2; }, keys));
  const auto same_half = [](auto a, auto b) { return a / 2 == b / 2; };
  const auto k = upload(keys);
  const auto x = upload(host);
  const Affine init{3, 5};
  expect(
      is(fv::inclusive_scan_by_key(k, x, compose, same_half), scanned_segments(host, offsets, compose)),
      is(fv::exclusive_scan_by_key(k, x, init, compose, same_half), exclusive(host, offsets, init, compose)));
}

TEST(Scan, NanKeysNeverMatchAndNanValuesSpread) {
  const fv::Vector<float> x{1, 1, nan32, nan32, 0.f, -0.f};
  expect(is(fv::inclusive_scan_by_key(x, fv::full(6, 1)), {1, 2, 1, 1, 1, 2}),
         is(fv::inclusive_scan(x, fv::minimum), {1, 1, nan32, nan32, nan32, nan32}));
}

TEST(Scan, FloatSumsRepeatAtAnyAlignment) {
  const auto host = random_values<float>(large_length(), 1);
  const auto first = fv::inclusive_scan(upload(host)).to_host();
  for (const Index offset : {0, 0, 1}) expect(is(fv::inclusive_scan(upload(host, offset)), first));
}

TEST(Scan, ResultsReadAtOtherPositionsOrScannedAgain) {
  const auto host = random_values<std::uint32_t>(medium_length(), 1);
  const auto sums = scanned(host, std::plus<>{});
  const auto scan = fv::inclusive_scan(upload(host));
  expect(is(fv::adjacent_difference(scan), host), is(fv::inclusive_scan(scan), scanned(sums, std::plus<>{})),
         is(fv::reverse(scan), {sums.rbegin(), sums.rend()}), is(scan[scan.size() - 1], sums.back()));
}

TEST(Scan, KeysAndValuesNeedEqualLengths) {
  EXPECT_ERROR(fv::ShapeError, fv::inclusive_scan_by_key(fv::iota(17), fv::iota(23)), "inclusive_scan_by_key",
               "17", "23");
  EXPECT_ERROR(fv::ShapeError, fv::exclusive_scan_by_key(fv::iota(17), fv::iota(23)), "exclusive_scan_by_key",
               "17", "23");
}

TEST(InclusiveScan, StartsFromAnInit) {
  const fv::Vector<int> x{3, 1, 7};
  const auto first = [](auto earlier, auto) { return earlier; };
  expect(is(fv::inclusive_scan(x, std::plus<>{}, 10), {13, 14, 21}),
         is(fv::inclusive_scan(x, fv::maximum, fv::Val(5)), {5, 5, 7}),
         is(fv::inclusive_scan(x, first, 9), {9, 9, 9}));
}

}  // namespace
