// Sorts of records, sorts that are shared or cut short, top_k and quantiles.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

/// Long enough to be selected from, with a ragged last block.
constexpr Index selectable = 16'411;

int sorts_in(const fv::Plan& plan, const std::string& over = "") {
  const std::string text = printed(plan), wanted = ": radix sort over " + over;
  int count = 0;
  for (auto at = text.find(wanted); at != std::string::npos; at = text.find(wanted, at + 1)) ++count;
  return count;
}
bool sorts_all(const fv::Plan& plan) { return sorts_in(plan, std::to_string(selectable)) != 0; }
bool merges(const fv::Plan& plan) { return printed(plan).find("merge_sort") != std::string::npos; }

template <class T>
std::vector<T> first(std::vector<T> all, Index count) {
  all.resize(std::min(std::ssize(all), count));
  return all;
}

std::vector<float> with_ties_and_nans(Index n) {
  auto values = whole_numbers<float>(n, -40, 40, 1);
  const auto edges = edge_values<float>();
  for (std::size_t i = 0; i < edges.size(); ++i) values[i * 131 % n] = edges[i];
  values[5] = -nan32;
  return values;
}

TEST(RecordSorts, GoByRadixInAnyMixOfDirections) {
  constexpr Index n = 1'537;
  const auto a = whole_numbers<std::int8_t>(n, -128, -126, 1);
  const auto b = with_ties_and_nans(n);
  const auto c = whole_numbers<std::int64_t>(n, -2, 2, 2);
  const auto d = random_mask(n, 0.5, 3);
  const auto x = fv::zip(upload(a), fv::descending(upload(b)), upload(c), fv::descending(upload(d)));
  const auto rank = [&](Index i) {
    return std::tuple(a[i], b[i] != b[i], b[i] != b[i] ? 0 : -b[i], c[i], !d[i]);
  };
  const auto order = stable_order(table(n, rank), std::less<>{});
  const auto [sorted_a, sorted_b, sorted_c, sorted_d] = fv::sort(x);
  expect(is(fv::argsort(x), order), is(sorted_a, picked(a, order)),
         is(fv::descending(sorted_b), picked(b, order)), is(sorted_c, picked(c, order)),
         is(fv::descending(sorted_d), picked(d, order)));
  EXPECT_FALSE(merges(fv::explain(fv::sort(x))));
  EXPECT_EQ(sorts_in(fv::explain(fv::sort(fv::zip(upload(a), upload(d), upload(b))))), 1);
}

TEST(RecordSorts, KnowAComparatorThatGoesByFields) {
  constexpr Index n = 1'000;
  const auto a = whole_numbers<int>(n, -3, 3, 1), b = whole_numbers<int>(n, -9, 9, 2),
             c = random_values<int>(n, 3);
  const auto x = fv::zip(upload(a), upload(b), upload(c));
  const auto spelled = [](auto p, auto q) {
    return fv::get<1>(p) > fv::get<1>(q) || (fv::get<1>(p) == fv::get<1>(q) && fv::get<0>(p) < fv::get<0>(q));
  };
  const auto chosen = [](auto p, auto q) {
    return fv::where(fv::get<1>(p) != fv::get<1>(q), fv::get<1>(q) < fv::get<1>(p),
                     !(fv::get<0>(p) >= fv::get<0>(q)));
  };
  const auto computed = [](auto p, auto q) {
    return fv::get<0>(p) + fv::get<1>(p) < fv::get<0>(q) + fv::get<1>(q);
  };
  const auto order = stable_order(table(n, [&](Index i) { return std::pair(-b[i], a[i]); }), std::less<>{});
  expect(is(fv::get<2>(fv::sort(x, spelled)), picked(c, order)), is(fv::argsort(x, chosen), order),
         is(fv::argsort(x, computed), stable_order(each(std::plus<>{}, a, b), std::less<>{})));
  EXPECT_FALSE(merges(fv::explain(fv::sort(x, spelled), fv::sort(x, chosen))));
  EXPECT_TRUE(merges(fv::explain(fv::sort(x, computed))));
}

TEST(SharedSorts, RunOnceAndStoreNoPositions) {
  const auto keys = whole_numbers<int>(999, 0, 50, 1), values = random_values<int>(999, 2);
  const auto k = upload(keys), v = upload(values);
  const auto order = stable_order(keys, std::less<>{});
  const auto moved = fv::sort_by_key(k, v).second, late = fv::sort_by_key(k, fv::sort(k) + v).second;
  EXPECT_EQ(sorts_in(fv::explain(fv::sort(k), fv::argsort(k), moved, late)), 1);
  EXPECT_EQ(fv::explain(fv::argsort(k)).kernel_count(), 2U);
  expect(is(fv::sort(k), picked(keys, order)), is(fv::argsort(k), order), is(moved, picked(values, order)),
         is(late, picked(each(std::plus<>{}, picked(keys, order), values), order)));
}

TEST(SharedSorts, MoveALoneValueWithItsKey) {
  const auto k = upload(whole_numbers<int>(999, 0, 50, 1)), v = upload(random_values<int>(999, 2));
  const auto by_first = [](auto a, auto b) { return fv::get<0>(a) < fv::get<0>(b); };
  EXPECT_EQ(fv::explain(fv::sort_by_key(k, v)).kernel_count(), 1U);
  EXPECT_EQ(fv::explain(fv::sort(fv::zip(k, v), by_first)).kernel_count(), 1U);
  EXPECT_EQ(fv::explain(fv::sort_by_key(k, v + 1).first).bytes_moved(),
            fv::explain(fv::sort(k)).bytes_moved());
}

TEST(Selections, StandInForASortThatIsCutShort) {
  const auto host = with_ties_and_nans(selectable);
  const auto order = stable_order(host, NanLast<float>{});
  const auto sorted = picked(host, order);
  const auto x = upload(host);
  const auto few = fv::slice(fv::sort(x), 0, 9);
  const auto places = fv::head(fv::argsort(x), 9);
  EXPECT_FALSE(sorts_all(fv::explain(few, places, fv::sort(x)[77])));
  expect(is(few, first(sorted, 9)), is(places, first(order, 9)));
  for (const Index k : {Index{0}, Index{4'000}, selectable / 2, selectable - 1}) {
    expect(is(fv::nth_element(x, k), sorted[k]));
    expect(is(fv::argsort(x)[k], order[k]));
  }
  EXPECT_ERROR(fv::IndexError, fv::nth_element(x, selectable).get(), "nth_element", "16411");
}

TEST(Selections, GiveWayToASortThatPays) {
  const auto x = upload(with_ties_and_nans(selectable));
  const auto sorted = fv::sort(x);
  EXPECT_EQ(sorts_in(fv::explain(sorted, sorted[3], fv::head(fv::argsort(x), 3))), 1);
  EXPECT_EQ(sorts_in(fv::explain(sorted[1] + sorted[2] + sorted[3] + sorted[4] + sorted[5])), 1);
}

TEST(TopK, IsTheHeadOfTheStableSort) {
  const auto host = with_ties_and_nans(selectable);
  const auto order = stable_order(host, NanLast<float>{true});
  const auto x = upload(host, 1);
  for (const Index k : {Index{0}, Index{1}, Index{200}, selectable + 5}) {
    const auto [values, positions] = fv::top_k(x, k);
    expect(is(values, first(picked(host, order), k)), is(positions, first(order, k)));
  }
  EXPECT_FALSE(sorts_all(fv::explain(fv::top_k(x, 200))));
  EXPECT_ERROR(fv::ShapeError, fv::top_k(x, -1), "top_k", "-1");
  expect(is(fv::top_k(fv::Vector<float>{nan32, 1, -nan32}, 2).second, {1, 0}),
         is(fv::top_k(fv::Vector<int>{}, 2).first, {}));
}

TEST(TopK, TakesRecordsComparatorsAndLengthsFromData) {
  const auto a = whole_numbers<std::int64_t>(selectable, 0, 2, 1),
             b = random_values<std::int64_t>(selectable, 2);
  const auto pairs = table(selectable, [&](Index i) { return std::pair(a[i], b[i]); });
  const auto low_bits = [](auto p, auto q) { return (p & 1023) < (q & 1023); };
  expect(is(fv::top_k(fv::zip(upload(a), upload(b)), 7).second,
            first(stable_order(pairs, std::greater<>{}), 7)));
  expect(is(fv::top_k(upload(b), 40, low_bits).second, first(stable_order(b, low_bits), 40)));
  for (const double share : {0.0, 0.0003, 0.6}) {
    const auto mask = random_mask(selectable, share, 3);
    const auto kept = selected(b, mask);
    expect(is(fv::top_k(fv::filter(upload(b), upload(mask)), 10).second,
              first(stable_order(kept, std::greater<>{}), 10)));
  }
}

TEST(TopK, GoesAlongAnyAxis) {
  const auto m = fv::reshape(fv::Vector<int>{3, 9, 9, 7, 1, 8}, {2, 3});
  expect(is(fv::top_k(m, 2, fv::axis(-1)).second, {1, 2, 2, 0}),
         is(fv::top_k(m, 5, std::less<>{}, fv::axis(0)).first, {3, 1, 8, 7, 9, 9}));
  constexpr Index width = 1'109;
  const auto host = with_ties_and_nans(3 * width);
  std::vector<Index> expected;
  for (auto row = host.begin(); row != host.end(); row += width) {
    for (const Index place : first(stable_order(std::vector(row, row + width), NanLast<float>{true}), 4))
      expected.push_back(place);
  }
  const auto places = fv::top_k(fv::reshape(upload(host), {3, width}), 4, fv::axis(1)).second;
  EXPECT_EQ(places.shape(), (fv::Shape{3, 4}));
  expect(is(places, expected));
}

TEST(Head, TakesAtMostThatMany) {
  const fv::Vector<int> x{5, 6, 7, 8, 9, 10};
  const auto m = fv::reshape(x, {3, 2});
  expect(is(fv::head(x, 2), {5, 6}), is(fv::head(x, 9), x.to_host()),
         is(fv::head(fv::filter(x, x > 8), 3), {9, 10}), is(fv::head(fv::filter(x, x > 5), 2), {6, 7}),
         is(fv::head(m, 2), {5, 6, 7, 8}));
  expect(is(fv::head(fv::sum(x, fv::axis(0)), 1), {45}), is(fv::head(fv::sum(x, fv::axis(0)), 0), {}));
  EXPECT_EQ(fv::head(m, 2).shape(), (fv::Shape{2, 2}));
  EXPECT_EQ(fv::explain(fv::head(fv::filter(x, x > 5), 2)).host_waits(), 0U);
  EXPECT_ERROR(fv::ShapeError, fv::head(x, -2), "head", "-2");
}

TEST(Quantiles, InterpolateAndKeepSpecialValues) {
  const fv::Vector<int> x{7, 1, 4, 10};
  constexpr double huge = std::numeric_limits<double>::max();
  expect(is(fv::median(x), 5.5), is(fv::quantile(x, 1), 10.0),
         is(fv::quantile(x, fv::Vector<float>{0, 0.25f}), {1, 3.25}),
         is(fv::quantile(fv::Vector<float>{infinity32, 5, 4}, 0.5), 5.0f),
         is(fv::median(fv::Vector<float>{3, 2, 1, nan32}), nan32), is(fv::median(fv::Vector<float>{}), nan32),
         is(fv::quantile(fv::Vector<double>{-huge, huge}, 0.75), huge * 0.75 - huge * 0.25),
         is(fv::quantile(fv::Vector<float>{infinity32, infinity32}, 0.3), infinity32));
  EXPECT_ERROR(fv::ValueError, fv::quantile(x, 50), "quantile", "50");
  EXPECT_ERROR(fv::ValueError, fv::quantile(x, fv::Vector<double>{0.5, -1}).to_host(), "quantile", "-1",
               "position 1");
}

TEST(Quantiles, OfLongArraysSortOnlyASample) {
  for (const auto& host : {whole_numbers<int>(selectable, -9'999, 9'999, 1), std::vector<int>(selectable, 3),
                           table(selectable, [](Index i) { return static_cast<int>(i % 25); })}) {
    const auto sorted = picked(host, stable_order(host, std::less<>{}));
    const auto x = upload(host);
    expect(is(fv::quantile(x, 0.25), (sorted[4'102] + sorted[4'103]) / 2.0));
    EXPECT_FALSE(sorts_all(fv::explain(fv::median(x))));
  }
}

TEST(Quantiles, OfAVectorAlongItsAxisHaveRankZero) {
  const fv::Vector<float> x{7, 1, 4};
  EXPECT_EQ(fv::median(x, fv::axis(0)).rank(), 0);
  expect(is(x - fv::median(x, fv::axis(0)), {3, -3, 0}),
         is(x - fv::median(x, fv::axis(0), fv::keepdims), {3, -3, 0}));
}

TEST(Quantiles, GoAlongAnAxis) {
  const auto m = fv::reshape(fv::Vector<float>{3, 9, 1, 7, nan32, 8}, {2, 3});
  expect(is(fv::median(m, fv::axis(1)), {3, nan32}),
         is(fv::quantile(m, 0.25, fv::axis(0)), {4, nan32, 2.75f}),
         is(fv::median(fv::zeros<float>({2, 0}), fv::axis(1)), {nan32, nan32}));
  EXPECT_EQ(fv::median(m, fv::axis(1), fv::keepdims).shape(), (fv::Shape{2, 1}));
}

TEST(Ranks, HaveDerivatives) {
  const fv::Vector<float> x{4, 9, 2, 7};
  expect(is(fv::grad([](const auto& v) { return fv::sum(fv::top_k(v * v, 2).first); }, x), {0, 18, 0, 14}),
         is(fv::grad([](const auto& v) { return fv::median(v); }, x), {0.5f, 0, 0, 0.5f}));
}

TEST(SegmentSorts, AreStableAndLeaveTheRestInPlace) {
  const fv::Vector<int> x{9, 5, 3, 5, 8, 2, 7, 1}, offsets{1, 4, 4, 7};
  const auto by_parity = [](auto a, auto b) { return a % 2 < b % 2; };
  expect(is(fv::sort_segments(x, offsets), {9, 3, 5, 5, 2, 7, 8, 1}),
         is(fv::argsort_segments(x, offsets, std::greater<>{}), {0, 1, 3, 2, 4, 6, 5, 7}),
         is(fv::argsort_segments(x, offsets, by_parity), {0, 1, 2, 3, 4, 5, 6, 7}),
         is(fv::argsort_segments(x, 4), {2, 1, 3, 0, 7, 5, 6, 4}),
         is(fv::sort_segments(fv::filter(x, x > 2), 3), {3, 5, 9, 5, 7, 8}));
  EXPECT_ERROR(fv::ShapeError, fv::sort_segments(x, {0, 5, 3}).to_host(), "5", "3");
  EXPECT_ERROR(fv::ShapeError, fv::sort_segments(x, 3), "sort_segments", "3", "8");
}

TEST(Runs, HaveOffsetsAndRanges) {
  const fv::Vector<int> x{1, 1, 4, 6, 6, 6};
  const auto [low, high] = fv::equal_range(x, fv::Vector<int>{6, 2, 1});
  expect(is(fv::run_offsets(x), {0, 2, 3, 6}), is(fv::run_offsets(fv::filter(x, x > 9)), {0}),
         is(low, {3, 2, 0}), is(high, {6, 2, 2}));
}

TEST(Sets, AreThoseOfTheStandardLibrary) {
  const auto rising = [](Index n, int seed) {
    auto values = whole_numbers<int>(n, 0, 400, seed);
    std::sort(values.begin(), values.end());
    return values;
  };
  const auto by_tens = [](auto a, auto b) { return a / 10 < b / 10; };
  for (const auto& [m, n] : {std::pair(0, 0), {0, 9}, {9, 0}, {700, 1'100}}) {
    const auto a = rising(m, 1), b = rising(n, 2);
    std::array<std::vector<int>, 4> expected;
    std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(expected[0]), by_tens);
    std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(expected[1]), by_tens);
    std::set_difference(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(expected[2]));
    std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(expected[3]));
    const auto x = upload(a), y = upload(b);
    expect(is(fv::set_union(x, y, by_tens), expected[0]),
           is(fv::set_intersection(x, y, by_tens), expected[1]), is(fv::set_difference(x, y), expected[2]),
           is(fv::set_symmetric_difference(x, y), expected[3]));
  }
}

TEST(Sets, CompareOnlyRealElements) {
  const fv::Vector<int> only{5};
  const auto faults_on_zero = [&](auto a, auto b) { return only[a - 1] < only[b - 1]; };
  expect(is(fv::set_intersection(fv::Vector<int>{1, 1, 1}, fv::Vector<int>{1, 1}, faults_on_zero), {1, 1}),
         is(fv::set_difference(fv::Vector<int>{1}, fv::Vector<int>{}, faults_on_zero), {1}));
}

}  // namespace
