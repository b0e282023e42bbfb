#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

constexpr Affine init{3, 5};

std::vector<Index> offsets_of(std::vector<Index> sizes) {
  sizes.insert(sizes.begin(), 0);
  return scanned(sizes, std::plus<>{});
}

/// `segments` describes the same segments as `offsets`.
template <class Segments>
void expect_segments(const Segments& segments, const std::vector<Index>& offsets) {
  const auto host = random_affines(offsets.back(), 1);
  const auto x = upload(host);
  expect(is(fv::reduce_segments(x, segments, init, compose), reduced_segments(host, offsets, init, compose)));
  expect(is(fv::inclusive_scan_segments(x, segments, compose), scanned_segments(host, offsets, compose)));
}

void expect_sizes(const std::vector<Index>& sizes) {
  const auto offsets = offsets_of(sizes);
  expect_segments(upload(offsets), offsets);
}

TEST(SegmentsSweep, RowsOfEveryWidth) {
  sweep(lengths_up_to(medium_length()), [](Index width) {
    if (width == 0) return;
    const Index rows = std::min<Index>(medium_length() / width / 2 + 2, 700);
    expect_segments(width, offsets_of(std::vector<Index>(rows, width)));
  });
}

TEST(SegmentsSweep, ManyNarrowRowsOneWideRowAndNoRows) {
  expect_segments(3, offsets_of(std::vector<Index>(medium_length(), 3)));
  expect_segments(large_length(), {0, large_length()});
  expect_segments(3, {0});
}

TEST(SegmentsSweep, EveryCountOfSmallSegments) {
  sweep(lengths_up_to(medium_length() / 2),
        [](Index count) { expect_sizes(whole_numbers<Index>(count, 0, 4, 1)); });
}

TEST(SegmentsSweep, SegmentsThatEndAtEveryEdge) {
  auto offsets = lengths();
  expect_segments(upload(offsets), offsets);
  expect_sizes(whole_numbers<Index>(20, 0, medium_length() / 4, 1));
}

TEST(SegmentsSweep, OneHugeSegmentAmongEmptyOnes) {
  const Index n = medium_length();
  for (const Index place : {Index{0}, n / 2, n - 1}) {
    std::vector<Index> sizes(n);
    sizes[n / 3] = 1;
    sizes[place] = 2 * n;
    expect_sizes(sizes);
  }
  expect_sizes(std::vector<Index>(n));
}

TEST(Segments, ProducersAndConsumersWithNarrowOffsets) {
  const fv::Vector<int> offsets{0, 2, 2, 5}, columns{0, 2, 0, 1, 2};
  const fv::Vector<float> entries{1, 2, 3, 4, 5}, x{1, 10, 100};
  expect(is(fv::reduce_segments(entries * x[columns], offsets, 0.f, std::plus<>{}) + x, {202, 10, 643}));
  expect(is(fv::inclusive_scan_segments(entries * 2, offsets) - entries, {1, 4, 3, 10, 19}));
}

TEST(Segments, RowsAndColumnsOfAMatrix) {
  const fv::Vector<float> matrix{1, 9, 3, 8, nan32, 6};
  expect(is(fv::reduce_segments(matrix, 3, -infinity32, fv::maximum), {9, nan32}));
  expect(is(fv::reduce_segments(fv::transpose(matrix, 3), 2, 0.f, std::plus<>{}), {9, nan32, 9}));
}

TEST(Segments, FloatSumsRepeat) {
  const auto offsets = upload(offsets_of({7, medium_length(), 0, 777}));
  const auto x = upload(random_values<float>(medium_length() + 784, 1));
  const auto sums = fv::reduce_segments(x, offsets, 0.f, std::plus<>{});
  const auto first = sums.to_host();
  for (int run = 0; run < 3; ++run) expect(is(sums, first));
}

TEST(Segments, BadWidths) {
  const auto x = fv::iota(35);
  EXPECT_ERROR(fv::ShapeError, fv::reduce_segments(x, 11, 0, std::plus<>{}), "reduce_segments", "11", "35");
  EXPECT_ERROR(fv::ShapeError, fv::reduce_segments(x, 0, 0, std::plus<>{}), "reduce_segments", "0");
  EXPECT_ERROR(fv::ShapeError, fv::inclusive_scan_segments(x, -5), "inclusive_scan_segments", "-5");
  EXPECT_ERROR(fv::ShapeError, fv::reduce_segments(x, fv::Vector<int>(), 0, std::plus<>{}), "reduce_segments",
               "offsets");
}

TEST(Segments, BadOffsetsAreNamed) {
  const auto x = upload(random_affines(35, 1));
  const std::pair<std::vector<Index>, const char*> cases[] = {
      {{0, 27, 19, 35}, "19"}, {{0, 9, 41}, "41"}, {{-4, 9, 35}, "-4"}, {{0, Index{1} << 40, 35}, "offset"}};
  for (const auto& bad : cases) {
    const auto offsets = upload(bad.first);
    EXPECT_ERROR(fv::ShapeError, fv::reduce_segments(x, offsets, init, compose).to_host(), bad.second);
    EXPECT_ERROR(fv::ShapeError, fv::inclusive_scan_segments(x, offsets, compose).to_host(), bad.second);
  }
}

TEST(Segments, TheCpuNamesTheFirstBadTotalOfAFew) {
  if (fv::default_device() != fv::Device::cpu()) GTEST_SKIP() << "Other devices may name any.";
  const auto totals = fv::reduce_segments(fv::Vector<Index>{10, 20, 30}, fv::Vector<Index>{0, 1, 2, 3});
  const fv::Vector<int> table{1, 2};
  EXPECT_ERROR(fv::IndexError, table[totals].to_host(), "index 10 at position 0");
}

TEST(Segments, RandomOffsetsNeitherHangNorStray) {
  const Index n = medium_length();
  const auto x = upload(random_affines(n, 1));
  const auto offsets = upload(whole_numbers<Index>(n, -n, 2 * n, 2));
  EXPECT_ERROR(fv::ShapeError, fv::reduce_segments(x, offsets, init, compose).to_host(), "offset");
  EXPECT_ERROR(fv::ShapeError, fv::inclusive_scan_segments(x, offsets, compose).to_host(), "offset");
}

TEST(SegmentsSweep, TotalsFeedAnEpilogueInOrder) {
  sweep({1, 2, 447, 449, 1024, 1025, 9000, medium_length()}, [](Index count) {
    std::vector<Index> offsets{0};
    for (Index s = 0; s < count; ++s) offsets.push_back(offsets.back() + (s == 300 ? 20'000 : s % 4));
    const std::vector<Index> values = table(offsets.back(), [](Index i) { return i % 13 - 5; });
    const std::vector<Index> sums = table(count, [&](Index s) {
      return std::accumulate(values.begin() + offsets[s], values.begin() + offsets[s + 1], s);
    });
    Index last_odd = -1;
    for (const Index sum : sums) last_odd = sum % 2 != 0 ? sum : last_odd;

    const auto totals =
        fv::reduce_segments(upload(values), upload(offsets), 0, std::plus<>{}) + fv::iota(count);
    const auto later_odd = fv::reduce(totals, -1, [](auto a, auto b) { return fv::where(b % 2 != 0, b, a); });
    EXPECT_EQ(fv::explain(totals, later_odd).kernel_count(), 1);
    expect(is(totals, sums), is(later_odd, last_odd));
  });
}

}  // namespace
