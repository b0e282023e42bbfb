// group_by, distinct, and results whose number is only known at run time.

#include <map>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

/// The host's groups, in order of first appearance.
struct HostGroups {
  template <class K>
  explicit HostGroups(const std::vector<K>& keys, const std::vector<bool>& mask = {}) : ids(keys.size(), -1) {
    std::map<K, Index> numbers;
    for (std::size_t row = 0; row < keys.size(); ++row) {
      if (!mask.empty() && !mask[row]) continue;
      ids[row] = numbers.try_emplace(keys[row], std::ssize(numbers)).first->second;
      rows.resize(numbers.size());
      rows[ids[row]].push_back(static_cast<Index>(row));
    }
  }

  /// `f` of each group's elements of `x`.
  template <class T, class F>
  auto of(const std::vector<T>& x, F f) const {
    return each([&](const std::vector<Index>& own) { return f(picked(x, own)); }, rows);
  }
  template <class T>
  std::vector<Index> argmax(const std::vector<T>& x) const {
    return each(
        [&](const auto& own) {
          return *std::ranges::max_element(own, {}, [&](Index row) { return x[row]; });
        },
        rows);
  }

  std::vector<Index> ids;
  std::vector<std::vector<Index>> rows;
};

constexpr auto front = [](const auto& own) { return own.front(); };
constexpr auto size = [](const auto& own) { return Index{std::ssize(own)}; };
constexpr auto total = [](const auto& own) {
  return std::accumulate(own.begin(), own.end(), decltype(own.front() + Index{}){});
};

/// Past the length from which the number of keys is estimated.
constexpr Index many_rows = 66'001;

TEST(Groups, AreNumberedByFirstAppearanceHoweverTheKeysLie) {
  for (const Index n : {Index{0}, Index{1}, Index{3'001}, many_rows}) {
    const auto values = whole_numbers<int>(n, -1'000, 1'000, 1);
    const auto mask = random_mask(n, 0.8, 2);
    for (const auto& [count, spread] :
         {std::pair<Index, Index>(3, 1), {n, 1}, {5, Index{1} << 40}, {n / 2, Index{1} << 20}}) {
      if (on_simulator() && n == many_rows && count != n / 2) continue;
      const auto keys =
          each([step = spread](Index key) { return key * step; }, whole_numbers<Index>(n, -1, count, 3));
      const HostGroups host(keys, mask);
      const auto groups = fv::group_by(upload(keys), upload(mask));
      expect(is(groups.keys(), host.of(keys, front)), is(groups.ids(), host.ids),
             is(groups.count(), host.of(keys, size)), is(groups.sum(upload(values)), host.of(values, total)));
    }
  }
}

TEST(Groups, OfBytesFindTheFirstRowOfKeysThatComeLate) {
  const Index n = on_simulator() ? 3'001 : 300'001;
  const auto mask = random_mask(n, 0.5, 2);
  for (const Index count : {1, 7, 8, 9, 40}) {
    // Each stretch of rows brings one more key, and the last is zero.
    std::vector<std::uint8_t> keys(n);
    for (Index row = 0; row < n; ++row) keys[row] = count - 1 - row * 7919 % (row * count / n + 1);
    const HostGroups host(keys, mask);
    const auto groups = fv::group_by(upload(keys), upload(mask));
    expect(is(groups.keys(), host.of(keys, front)), is(groups.ids(), host.ids));
  }
}

TEST(Groups, GiveEveryAggregate) {
  constexpr Index n = 2'003;
  const auto small = whole_numbers<std::int8_t>(n, -3, 3, 1);
  const auto wide = whole_numbers<double>(n, 0, 4, 2), x = whole_numbers<double>(n, -50, 50, 3);
  const HostGroups host(table(n, [&](Index i) { return std::pair(small[i], wide[i]); }));
  const auto groups = fv::group_by(fv::zip(upload(small), upload(wide)));
  const auto v = upload(x);
  const auto greatest = host.of(x, std::ranges::max);
  expect(is(groups.sum(v), host.of(x, total)),
         near(groups.mean(v), host.of(x, [](const auto& own) { return total(own) / size(own); }), 1e-15),
         is(groups.max(v), greatest), is(groups.min(-v), each(std::negate<>{}, greatest)),
         is(groups.argmax(v), host.argmax(x)), is(groups.argmin(-v), host.argmax(x)),
         is(groups.reduce(v, std::plus<>{}), host.of(x, total)));
  const auto pairs = table(n, [&](Index i) { return std::pair(x[i], -i); });
  expect(is(fv::get<1>(groups.max(fv::zip(v, -fv::iota(n)))), each(std::negate<>{}, host.argmax(pairs))),
         is(groups.reduce(v, [](auto a, auto b) { return a + b + 1; }),
            host.of(x, [](const auto& own) { return total(own) + size(own) - 1; })));
}

TEST(Groups, TieTheKeysThatASortTies) {
  const fv::Vector<float> keys{-0.0f, nan32, 0.0f, -nan32, std::bit_cast<float>(0x7f80'0001), 1};
  const auto groups = fv::group_by(keys);
  expect(is(groups.keys(), {-0.0f, nan32, 1}), is(groups.count(), {2, 3, 1}),
         is(fv::distinct(keys), {-0.0f, nan32, 1}), is(fv::count_distinct(fv::cast<fv::half>(keys)), 3),
         is(fv::count_distinct(fv::Vector<int>{}), 0));
}

TEST(Groups, LoseNoRowUnderFastMath) {
  const fv::Vector<double> a = fv::iota(1'000) % 37 * 0.1 + 0.01, b = fv::iota(1'000) % 11 * 0.3 + 0.7;
  const fv::Scope fast({.fast_math = true});
  const auto key = a * b - a * a;
  const auto groups = fv::group_by(key);
  const auto best = groups.argmax(fv::zip(a * b - b * b, key));
  expect(is(fv::sum(groups.count()), 1'000), is(fv::all(fv::contains(key, key)), true),
         is(fv::min(best) >= 0, true), is(fv::length(fv::distinct(key)) == fv::count_distinct(key), true),
         is(fv::sum(fv::group_by(fv::bit_cast<Index>(key)).count()), 1'000));
}

TEST(Groups, KeepTheRulesOfWholeArrays) {
  constexpr double huge = std::numeric_limits<double>::max(), inf = infinity32, nan = nan32;
  constexpr Index most = std::numeric_limits<Index>::max();
  const auto groups = fv::group_by(fv::iota(8) / 2);
  const fv::Vector<double> odd{inf, 1, -inf, inf, 2, nan, 5e-324, 5e-324};
  expect(is(groups.sum(odd), {inf, nan, nan, 1e-323}), is(groups.argmin(odd), {1, 2, 5, 6}),
         is(groups.max(odd), {inf, inf, nan, 5e-324}),
         is(groups.mean(fv::Vector<double>{huge, huge, -huge, huge, 1e300, 1e-300, inf, 0}),
            {huge, 0, 5e299, inf}),
         is(groups.mean(fv::Vector<Index>{most, most, -most, -most, -3, 0, most, -most}),
            {0x1p63, -0x1p63, -1.5, 0}),
         is(groups.sum(fv::full(8, std::uint8_t{200})), {400, 400, 400, 400}),
         is(groups.sum(fv::full(8, std::complex<float>(1, -2))), std::vector(4, std::complex<float>(2, -4))));
}

TEST(Groups, AddFloatsAccuratelyAndAlikeOnEveryRun) {
  const Index n = on_simulator() ? 5'000 : 400'000;
  const auto x = random_values<double>(n, 1);
  for (const Index count : {Index{3}, n / 8}) {
    const auto keys = whole_numbers<int>(n, 0, count, 2);
    const auto sizes = fv::group_by(upload(keys)).sum(fv::abs(upload(x)));
    const auto exact = HostGroups(keys).of(x, [](const auto& own) {
      return static_cast<double>(std::transform_reduce(own.begin(), own.end(), 0.0L, std::plus<>{},
                                                       [](double each) { return std::abs(each); }));
    });
    expect(near(sizes, exact, 1e-14));
    for (int run = 0; run < 3; ++run) expect(is(sizes, sizes.to_host()));
  }
}

TEST(Groups, GiveOneNanWhateverTheOrderOfTheirRows) {
  const auto row = fv::iota(3'000);
  const fv::Vector<double> x = fv::where(row % 101 == 0, nan32, fv::cast<double>(row) / 7);
  const auto groups = fv::group_by(row % 5);
  const std::vector wanted(5, std::bit_cast<std::uint64_t>(double{nan32}));
  expect(is(fv::bit_cast<std::uint64_t>(groups.min(x)), wanted),
         is(fv::bit_cast<std::uint64_t>(groups.max(x)), wanted));
}

TEST(Groups, ShareTheirPassesAndStoreNothingForEachRow) {
  constexpr Index n = 1 << 24;
  const auto keys = fv::Vector<int>::uninitialized(n), x = fv::Vector<int>::uninitialized(n);
  const auto y = fv::Vector<float>::uninitialized(n);
  const auto groups = fv::group_by(fv::zip(keys % 10, y), x > 0);
  EXPECT_EQ(fv::explain(groups.sum(x), groups.mean(x), groups.count(), groups.sum(y), groups.mean(y * y))
                .kernel_count(),
            fv::explain(groups.sum(y)).kernel_count());
  std::istringstream lines(printed(fv::explain(groups.keys(), groups.sum(y), groups.argmax(x))));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  writes")) {
      EXPECT_EQ(line.substr(0, line.find('=')).find("[16777216]"), std::string::npos) << line;
    }
  }
}

TEST(Groups, OfFewRowsNeedNoWait) {
  const fv::Vector<int> keys{7, 3, 7};
  EXPECT_EQ(
      fv::explain(fv::group_by(keys).sum(keys), fv::distinct(keys), fv::count_distinct(keys)).host_waits(),
      0U);
}

TEST(Groups, GoBesideScansAndFilters) {
  const fv::Vector<int> keys{7, 3, 7, 3, 9};
  const auto groups = fv::group_by(keys);
  const auto kept = fv::filter(keys, keys > 3);
  expect(is(groups.sum(fv::inclusive_scan(keys)), {24, 30, 29}),
         is(fv::filter(groups.ids(), keys > 3), {0, 0, 2}), is(groups.count(), {2, 2, 1}),
         is(fv::group_by(kept).sum(kept * 2), {28, 18}));
}

TEST(Groups, ReportFaultsAndLengths) {
  const fv::Vector<int> few{5, 6}, places{1, 9, 0};
  expect(is(fv::group_by(few[places], places < 2).sum(few[places]), {6, 5}));
  EXPECT_ERROR(fv::IndexError, fv::group_by(few[places]).count().to_host(), "9");
  EXPECT_ERROR(fv::ShapeError, fv::group_by(places).sum(few), "group_by", "2", "3");
  EXPECT_ERROR(fv::ShapeError, fv::group_by(places).sum(fv::filter(places, places > 0)).to_host(), "group_by",
               "2", "3");
  EXPECT_ERROR(fv::ShapeError, fv::group_by(fv::zeros<int>({2, 2})), "group_by", "(2, 2)");
}

TEST(Groups, HaveDerivatives) {
  const auto groups = fv::group_by(fv::Vector<int>{1, 2, 1, 2, 3}, fv::iota(5) != 4);
  const fv::Vector<float> x{4, 9, 2, 9, 1};
  expect(is(fv::grad([&](const auto& v) { return fv::sum(groups.mean(v) * groups.sum(v)); }, x),
            {6, 18, 6, 18, 0}),
         is(fv::grad([&](const auto& v) { return fv::sum(groups.max(v)); }, x), {1, 0.5f, 0, 0.5f, 0}));
}

TEST(ArgMaxByScatter, DoesNotSort) {
  constexpr Index n = 3'000;
  const auto bins = whole_numbers<int>(n, 0, 20, 1);
  const auto x = whole_numbers<float>(n, 1, 30, 2);
  using Best = std::tuple<float, Index>;
  std::vector<Index> firsts(22, -1), lasts(22, -1);
  for (Index i = 0; i < n; ++i) {
    if (firsts[bins[i]] < 0 || x[i] > x[firsts[bins[i]]]) firsts[bins[i]] = i;
    if (lasts[bins[i]] < 0 || x[i] >= x[lasts[bins[i]]]) lasts[bins[i]] = i;
  }
  const auto positions = [&](auto op) {
    return fv::get<1>(
        fv::scatter_reduce(fv::full(22, Best{0, -1}), upload(bins), fv::zip(upload(x), fv::iota(n)), op));
  };
  const auto strict =
      positions([](auto a, auto b) { return fv::where(fv::get<0>(b) > fv::get<0>(a), b, a); });
  const auto whole = positions([](auto a, auto b) { return fv::where(a < b, b, a); });
  const auto apart = positions([](auto a, auto b) {
    const auto [p, i] = a;
    const auto [q, j] = b;
    return std::tuple(fv::maximum(p, q), fv::where(p == q, fv::minimum(i, j), fv::where(p > q, i, j)));
  });
  const auto lenient =
      positions([](auto a, auto b) { return fv::where(fv::get<0>(b) >= fv::get<0>(a), b, a); });
  expect(is(strict, firsts), is(whole, lasts), is(apart, firsts), is(lenient, lasts));
  EXPECT_THAT(printed(fv::explain(strict, whole, apart, lenient)), testing::Not(testing::HasSubstr("sort")));
}

TEST(Lists, OfAnyMixAreOnePlan) {
  const fv::Vector<int> x{1, 2, 3};
  const std::vector<fv::Expr<int>> arrays{x + 1, x * 2};
  const std::vector<fv::Val<double>> values{fv::mean(x)};
  EXPECT_EQ(fv::explain(arrays, values, x > 1).kernel_count(), 1U);
  auto [vectors, scalars, mask, nothing] = fv::evaluate(arrays, values, x > 1, std::vector<fv::Val<int>>{});
  expect(is(vectors.at(1), {2, 4, 6}), is(scalars.at(0), 2.0), is(mask, {false, true, true}),
         is(fv::evaluate(values).at(0), 2.0));
  EXPECT_TRUE(nothing.empty());

  fv::assign(std::tie(vectors, mask), std::vector<fv::Expr<int>>{vectors[0] * 10, x, vectors[1] + 1}, !mask);
  expect(is(vectors.at(0), {20, 30, 40}), is(vectors.at(2), {3, 5, 7}), is(mask, {true, false, false}));
  std::vector<fv::Expr<int>> doubled;
  doubled.push_back(vectors[0] * 2);
  const int* memory = vectors[0].data();
  fv::assign(std::tie(vectors), std::move(doubled));
  EXPECT_EQ(vectors.size(), 1U);
  EXPECT_EQ(vectors[0].data(), memory);
}

}  // namespace
