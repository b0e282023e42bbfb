// Scatters and histograms.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

template <class T, class Op>
std::vector<T> combined(std::vector<T> base, const std::vector<int>& indices, const std::vector<T>& values,
                        Op op) {
  for (std::size_t i = 0; i < indices.size(); ++i) base[indices[i]] = op(base[indices[i]], values[i]);
  return base;
}

std::vector<Index> counted(const std::vector<int>& indices, Index bins) {
  std::vector<Index> counts(bins);
  for (const int i : indices) ++counts[i];
  return counts;
}

TEST(ScatterSweep, APermutationUnderAMask) {
  sweep(lengths(), [](Index n) {
    auto base = random_values<std::int16_t>(n + 5, 1);
    const auto host = random_values<std::int16_t>(n, 2);
    const auto order = random_permutation(n, 3);
    const auto mask = random_mask(n, 0.7, 4);
    const auto result = fv::scatter(upload(base, 1), upload(order) + 2, ~upload(host), upload(mask));
    for (Index i = 0; i < n; ++i) {
      if (mask[i]) base[order[i] + 2] = static_cast<std::int16_t>(~host[i]);
    }
    expect(is(result, base));
  });
}

TEST(ScatterSweep, BincountAtEveryLength) {
  sweep(lengths(), [](Index n) {
    const auto host = whole_numbers<int>(n, 0, 99, 1);
    expect(is(fv::bincount(upload(host, 1), 101), counted(host, 101)));
  });
}

TEST(ScatterSweep, BincountIntoEveryNumberOfBins) {
  sweep(lengths_up_to(1 << 17), [](Index bins) {
    if (bins == 0) return;
    auto host = whole_numbers<int>(2'001, 0, bins - 1, 1);
    host.back() = static_cast<int>(bins - 1);
    expect(is(fv::bincount(upload(host, 1), bins), counted(host, bins)));
  });
}

TEST(Scatter, OneValueAndAComputedBase) {
  const fv::Vector<int> base{1, 2, 3, 4};
  const fv::Vector<std::uint8_t> indices{3, 0};
  expect(is(fv::scatter(base * 10, indices, -1) + base, {0, 22, 33, 3}), is(base, {1, 2, 3, 4}));
  expect(is(fv::scatter(fv::scatter(base, indices, 7), indices / 2, fv::max(base)), {4, 4, 3, 7}));
  expect(is(fv::scatter(base, fv::Vector<int>(), 9), {1, 2, 3, 4}));
}

TEST(Scatter, OneWholeElementWinsARace) {
  const Index n = large_length();
  const auto i = fv::iota(n);
  const auto base = fv::full(3, std::tuple(Index{-1}, 0.0, std::uint8_t{0}));
  const auto winners = fv::scatter(base, i % 3, fv::zip(i, i * 0.5, fv::cast<std::uint8_t>(i))).to_host();
  for (Index slot = 0; slot < 3; ++slot) {
    const auto [position, half, byte] = winners[slot];
    EXPECT_EQ(position % 3, slot);
    EXPECT_EQ(half, position * 0.5);
    EXPECT_EQ(byte, position % 256);
  }
}

template <class T>
class ScatterTypes : public testing::Test {};
using ElementTypes = testing::Types<std::int8_t, std::uint16_t, std::int32_t, std::uint32_t, std::int64_t,
                                    std::uint64_t, float, double>;
TYPED_TEST_SUITE(ScatterTypes, ElementTypes);

TYPED_TEST(ScatterTypes, SumsAndExtremes) {
  using T = TypeParam;
  for (const Index slots : {Index{1}, Index{7}, medium_length()}) {
    const auto base = whole_numbers<T>(slots, -50, 50, 1),
               host = whole_numbers<T>(medium_length(), -99, 99, 2);
    const auto indices = whole_numbers<int>(medium_length(), 0, slots - 1, 3);
    const auto b = upload(base), x = upload(host);
    const auto i = upload(indices);
    expect(is(fv::scatter_reduce(b, i, x, std::plus<>{}),
              combined(base, indices, host, [](T p, T q) { return T(p + q); })),
           is(fv::scatter_reduce(b, i, x, fv::minimum),
              combined(base, indices, host, [](T p, T q) { return std::min(p, q); })),
           is(fv::scatter_reduce(b, i, x, fv::maximum),
              combined(base, indices, host, [](T p, T q) { return std::max(p, q); })));
  }
}

template <class T, class Op>
void expect_operator(Op op) {
  const auto base = random_values<T>(37, 1), host = random_values<T>(medium_length(), 2);
  const auto indices = whole_numbers<int>(medium_length(), 0, 36, 3);
  const auto odd = [](std::vector<T> values) { return each([](T a) { return T(a | 1); }, values); };
  expect(is(fv::scatter_reduce(upload(odd(base)), upload(indices), upload(odd(host)), op),
            combined(odd(base), indices, odd(host),
                     [&](T p, T q) { return T(op(std::uint64_t{p}, std::uint64_t{q})); })));
}

TEST(ScatterReduce, OperatorsThatNoAtomicHas) {
  expect_operator<std::uint8_t>(std::multiplies<>{});
  expect_operator<std::uint32_t>(std::multiplies<>{});
  expect_operator<std::uint64_t>([](auto a, auto b) { return a + b + 7; });
}

TEST(ScatterReduce, TuplesCombineAsAWhole) {
  using Entry = std::tuple<double, Index, std::int16_t>;
  const Index n = medium_length();
  const auto scores = whole_numbers<double>(n, 0, 999, 1);
  const auto host = table(n, [&](Index i) { return Entry(scores[i], i, -i); });
  const auto indices = whole_numbers<int>(n, 0, 4, 2);
  const std::vector<Entry> base(5, Entry(-1, -1, 0));
  expect(is(fv::scatter_reduce(upload(base), upload(indices), upload(host),
                               [](auto a, auto b) { return fv::where(a < b, b, a); }),
            combined(base, indices, host, [](Entry a, Entry b) { return std::max(a, b); })));
}

TEST(ScatterReduce, MasksBoolsAndNan) {
  const fv::Vector<int> indices{0, 0, 1, 1, 2};
  const fv::Vector<float> x{1, nan32, -3, -2, 8}, base{0, -9, nan32};
  expect(
      is(fv::scatter_reduce(base, indices, x, fv::maximum), {nan32, -2, nan32}),
      is(fv::scatter_reduce(base, indices, x, fv::minimum), {nan32, -9, nan32}),
      is(fv::scatter_reduce(base, indices, x, std::plus<>{}, x == x), {1, -14, nan32}),
      is(fv::scatter_reduce(fv::zeros<bool>(3), indices, x > 0, std::logical_or<>{}), {true, false, true}));
}

TEST(Scatter, BadInput) {
  const auto x = fv::iota(17), y = fv::iota(23);
  EXPECT_ERROR(fv::ShapeError, fv::scatter(y, x, y), "scatter", "17", "23");
  EXPECT_ERROR(fv::ShapeError, fv::scatter_reduce(y, x, x, std::plus<>{}, y > 0), "scatter_reduce", "17",
               "23");
  for (const int bad : {23, -4, 1'000'000'000}) {
    std::vector<int> indices(50);
    indices[41] = bad;
    const std::string index = std::to_string(bad);
    EXPECT_ERROR(fv::IndexError, fv::scatter(y, upload(indices), 1).to_host(), index, "23", "41");
    EXPECT_ERROR(fv::IndexError, fv::scatter_reduce(y, upload(indices), 1, std::plus<>{}).to_host(), index,
                 "23", "41");
    EXPECT_ERROR(fv::IndexError, fv::bincount(upload(indices), 23).to_host(), index, "23", "41");
  }
}

TEST(Histogram, TheLastBinIsClosedAndTheRestIsIgnored) {
  const fv::Vector<float> x{0,       -0.f,  0.999f,     1,          3.5f, 4, std::nextafter(4.f, 5.f),
                            -1e-30f, nan32, infinity32, -infinity32};
  expect(is(fv::histogram(x, 4, 0, 4), {3, 1, 0, 2}));
  expect(is(fv::histogram(upload(std::vector<float>()), 2, 0, 4), {0, 0}));
}

// NumPy's rule: a value belongs to the last bin whose edge, as linspace gives it, is not above the value.
TEST(Histogram, ValuesAtAndBesideEveryEdge) {
  for (const Index bins : {3, 10, 49, 1'000}) {
    const double low = -0.3, high = 1.7;
    const auto edges = table(bins, [&](Index i) {
      return low + static_cast<double>(i) * ((high - low) / static_cast<double>(bins));
    });
    std::vector<double> host;
    for (const double edge : edges)
      host.insert(host.end(), {std::nextafter(edge, -9.0), edge, std::nextafter(edge, 9.0)});
    std::vector<Index> expected(bins, 3);
    expected.back() = 2;
    expect(is(fv::histogram(upload(host), bins, low, high), expected));
  }
}

template <class T>
void check_bins_narrower_than_a_rounding(T low, T high, Index bins) {
  const double step = (static_cast<double>(high) - low) / static_cast<double>(bins);
  const auto edges =
      table(bins, [&](Index i) { return static_cast<T>(low + static_cast<double>(i) * step); });
  std::vector<T> host;
  std::vector<Index> expected(bins);
  for (T x = low; x <= high; x = std::nextafter(x, 2 * high)) {
    host.push_back(x);
    ++expected[std::ranges::upper_bound(edges, x) - edges.begin() - 1];
  }
  expect(is(fv::histogram(upload(host), bins, low, high), expected));
}

TEST(Histogram, EdgesThatRoundToOneNumber) {
  for (const Index bins : {1, 10, 80, 164, 330, 1'000}) {
    check_bins_narrower_than_a_rounding(1000.0F, 1000.01F, bins);
    check_bins_narrower_than_a_rounding(1e16, 1e16 + 400, bins);
    check_bins_narrower_than_a_rounding(0.0F, 1e-43F, bins);
  }
}

TEST(Histogram, EveryElementInOneBin) {
  const Index n = large_length();
  std::vector<Index> expected(256);
  expected[200] = n;
  expect(is(fv::histogram(upload(std::vector<std::uint8_t>(n, 200)), 256, 0, 256), expected));
}

TEST(Histogram, SiblingsShareAPass) {
  const auto host = whole_numbers<int>(medium_length(), 0, 63, 1);
  const auto x = upload(host);
  const auto coarse = fv::histogram(x, 8, 0, 64), fine = fv::bincount(x, 64);
  EXPECT_LT(fv::explain(coarse, fine, fv::sum(x)).bytes_moved(), host.size() * sizeof(int) * 3 / 2);
  expect(is(coarse, counted(each([](int a) { return a / 8; }, host), 8)), is(fine, counted(host, 64)),
         is(fv::sum(x), std::accumulate(host.begin(), host.end(), Index{0})));
}

TEST(Histogram, BadBinsAndRanges) {
  const auto x = fv::iota<float>(5);
  EXPECT_ERROR(fv::ValueError, fv::histogram(x, 0, 0, 1), "histogram", "bin");
  EXPECT_ERROR(fv::ValueError, fv::histogram(x, 4, 17, 17), "histogram", "17");
  EXPECT_ERROR(fv::ValueError, fv::histogram(x, 4, 23, 17), "histogram", "23", "17");
  EXPECT_ERROR(fv::ValueError, fv::histogram(x, 4, 0, infinity32), "histogram", "inf");
  EXPECT_ERROR(fv::ValueError, fv::histogram(x, 4, nan32, 1), "histogram", "nan");
  EXPECT_ERROR(fv::ShapeError, fv::bincount(fv::iota(5), -4), "bincount", "-4");
}

TEST(Scatter, KeepsSubnormalFloats) {
  const float tiny = std::numeric_limits<float>::denorm_min();
  const auto sums =
      fv::scatter_reduce(fv::zeros<float>(100'000), fv::Vector<int>{1, 7, 1}, tiny, std::plus<>{});
  expect(is(sums[1], 2 * tiny), is(sums[7], tiny));
}

}  // namespace
