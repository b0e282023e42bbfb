// One kernel of each skeleton, each in a test of its own. The GPU kit runs these under compute-sanitizer.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

/// The parameter says whether the array takes many tiles.
class OneOfEachSkeleton : public testing::TestWithParam<bool> {
 protected:
  Index n = GetParam() ? large_length() : 5'003;
  std::vector<int> host = whole_numbers<int>(n, 0, 99, 1);
  fv::Expr<int> x = upload(host);
};

TEST_P(OneOfEachSkeleton, Map) {
  const auto expected = table(n, [&](Index i) { return 2 * host[i] + (i > 0 ? host[i - 1] : 0); });
  expect(is(2 * x + fv::shift(x, 1, 0), expected));
}

TEST_P(OneOfEachSkeleton, Reduce) { expect(is(fv::sum(x), std::reduce(host.begin(), host.end()))); }

TEST_P(OneOfEachSkeleton, Scan) { expect(is(fv::inclusive_scan(x), scanned(host, std::plus<>{}))); }

TEST_P(OneOfEachSkeleton, Filter) {
  const auto is_small = [](auto value) { return value < 40; };
  expect(is(fv::filter(x, is_small), selected(host, each(is_small, host))));
}

TEST_P(OneOfEachSkeleton, KeyedReduction) {
  const std::vector<int> keys = random_runs(n, 37, 2);
  std::vector<Index> offsets = run_offsets(keys);
  const std::vector<int> sums = reduced_segments(host, offsets, 0, std::plus<>{});
  offsets.pop_back();
  const auto [run_keys, run_sums] = fv::reduce_by_key(upload(keys), x);
  expect(is(run_keys, picked(keys, offsets)), is(run_sums, sums));
}

TEST_P(OneOfEachSkeleton, HashTable) {
  const auto keys = fv::cast<Index>(x) << 32;
  expect(is(fv::index_of(keys, keys),
            each([&](int key) { return Index{std::ranges::find(host, key) - host.begin()}; }, host)));
}

TEST_P(OneOfEachSkeleton, Segments) {
  // Short and empty segments, and then one with half of the elements.
  std::vector<Index> offsets = whole_numbers<Index>(n / 16, 0, n / 2, 2);
  offsets.insert(offsets.end(), {0, n});
  std::sort(offsets.begin(), offsets.end());
  expect(is(fv::reduce_segments(x, upload(offsets)), reduced_segments(host, offsets, 0, std::plus<>{})));
}

TEST_P(OneOfEachSkeleton, Merge) {
  const std::vector<int> left = scanned(host, std::plus<>{});
  const std::vector<int> right = scanned(whole_numbers<int>(n / 3, 0, 299, 2), std::plus<>{});
  std::vector<int> expected;
  std::merge(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(expected));
  expect(is(fv::merge(upload(left), upload(right)), expected));
}

TEST_P(OneOfEachSkeleton, MergeSort) {
  const auto by_tens = [](auto a, auto b) { return a / 10 < b / 10; };
  std::stable_sort(host.begin(), host.end(), by_tens);
  expect(is(fv::sort(x, by_tens), host));
}

TEST_P(OneOfEachSkeleton, Scatter) {
  const std::vector<Index> positions = random_permutation(n, 2);
  std::vector<int> expected(n);
  for (Index i = 0; i < n; ++i) expected[positions[i]] = host[i];
  expect(is(fv::scatter(upload(std::vector<int>(n)), upload(positions), x), expected));
}

TEST_P(OneOfEachSkeleton, ScatterOfFloatsIntoFewBins) {
  std::vector<float> expected(100);
  for (const int value : host) expected[value] += static_cast<float>(value % 4);
  expect(is(fv::scatter_reduce(upload(std::vector<float>(100)), x, fv::cast<float>(x % 4)), expected));
}

TEST_P(OneOfEachSkeleton, Histogram) {
  std::vector<Index> expected(100);
  for (const int value : host) ++expected[value];
  expect(is(fv::bincount(x, 100), expected));
}

TEST_P(OneOfEachSkeleton, RadixSort) { expect(is(fv::argsort(x), stable_order(host, std::less<>{}))); }

TEST_P(OneOfEachSkeleton, Fault) { EXPECT_THROW(fv::sum(x[x - 1]).get(), fv::IndexError); }

// In one thread, in teams of less than a warp and of a block, and in pieces. A sort's lines wait in shared
// memory.
TEST_P(OneOfEachSkeleton, Lines) {
  for (const Index width : {3, 50, 1'000, 10'000, 40'000}) {
    if (width > n) break;
    const Index count = n / width * width;
    const auto rows = fv::reshape(fv::slice(x, 0, count), {-1, width});
    std::vector<int> ordered(host.begin(), host.begin() + count), running(count);
    for (auto row = ordered.begin(); row != ordered.end(); row += width) {
      std::inclusive_scan(row, row + width, running.begin() + (row - ordered.begin()));
      std::sort(row, row + width);
    }
    expect(is(fv::inclusive_scan(rows, fv::axis(1)) - fv::max(rows, fv::axis(1), fv::keepdims),
              table(count, [&](Index i) { return running[i] - ordered[i / width * width + width - 1]; })),
           is(fv::sort(rows, fv::axis(1)), ordered));
  }
}

TEST_P(OneOfEachSkeleton, Columns) {
  std::vector<Index> sums(20);
  for (Index i = 0; i < n / 20 * 20; ++i) sums[i % 20] += host[i];
  expect(is(fv::sum(fv::reshape(fv::slice(x, 0, n / 20 * 20), {-1, 20}), fv::axis(0)), sums));
}

TEST_P(OneOfEachSkeleton, ColumnScans) {
  std::vector<int> running(host.begin(), host.begin() + n / 20 * 20);
  for (std::size_t i = 20; i < running.size(); ++i) running[i] += running[i - 20];
  expect(is(fv::inclusive_scan(fv::reshape(fv::slice(x, 0, n / 20 * 20), {-1, 20}), fv::axis(0)), running));
}

TEST_P(OneOfEachSkeleton, Tiles) {
  const Index rows = n / 70;
  expect(is(fv::transpose(fv::reshape(fv::slice(x, 0, rows * 70), {rows, 70})),
            table(rows * 70, [&](Index i) { return host[i % rows * 70 + i / rows]; })));
}

INSTANTIATE_TEST_SUITE_P(Tiles, OneOfEachSkeleton, testing::Bool(),
                         [](const auto& each) { return each.param ? "Many" : "Few"; });

}  // namespace
