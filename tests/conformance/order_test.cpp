// Sorts, merges and searches.

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;

/// Random with every edge value, sorted, reversed, all equal, and few-valued.
template <class T>
std::vector<std::vector<T>> patterns(Index n) {
  auto random = random_values<T>(n, 1);
  const auto edges = edge_values<T>();
  for (std::size_t i = 0; i < 3 * edges.size(); ++i) random[i * 7] = edges[i % edges.size()];
  const auto sorted = picked(random, stable_order(random, NanLast<T>{}));
  return {random,
          sorted,
          {sorted.rbegin(), sorted.rend()},
          std::vector<T>(n, random[1]),
          whole_numbers<T>(n, 0, 3, 2)};
}

template <class T>
class OrderTypes : public testing::Test {};
using KeyTypes = testing::Types<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                                std::uint16_t, std::uint32_t, std::uint64_t, float, double>;
TYPED_TEST_SUITE(OrderTypes, KeyTypes);

TYPED_TEST(OrderTypes, SortInBothDirections) {
  using T = TypeParam;
  for (const auto& host : patterns<T>(on_simulator() ? 1'537 : 19'997)) {
    const auto x = upload(host, 1);
    const auto rising = stable_order(host, NanLast<T>{}), falling = stable_order(host, NanLast<T>{true});
    const auto [keys, positions] = fv::sort_by_key(x, fv::iota(x.size()), std::greater<>{});
    expect(is(fv::sort(x), picked(host, rising)), is(fv::argsort(x), rising), is(keys, picked(host, falling)),
           is(positions, falling));
  }
}

TYPED_TEST(OrderTypes, MergeAndSearch) {
  using T = TypeParam;
  const NanLast<T> less;
  const auto needles = patterns<T>(777).front();
  const auto b = picked(needles, stable_order(needles, less));
  for (const auto& host : patterns<T>(1'537)) {
    const auto a = picked(host, stable_order(host, less));
    std::vector<T> merged(a.size() + b.size());
    std::merge(a.begin(), a.end(), b.begin(), b.end(), merged.begin(), less);
    const auto x = upload(a), y = upload(needles);
    const auto lower = each(
        [&](T v) -> Index { return std::lower_bound(a.begin(), a.end(), v, less) - a.begin(); }, needles);
    const auto upper = each(
        [&](T v) -> Index { return std::upper_bound(a.begin(), a.end(), v, less) - a.begin(); }, needles);
    expect(is(fv::merge(x, upload(b)), merged), is(fv::lower_bound(x, y), lower),
           is(fv::upper_bound(x, y), upper), is(fv::binary_search(x, y), each(std::less<>{}, lower, upper)));
  }
}

/// The host's sort is too slow for the longest.
std::vector<Index> sort_lengths() { return lengths_up_to(on_simulator() ? 5'003 : 65'537); }

TEST(OrderSweep, NumericKeysWithValues) {
  sweep(sort_lengths(), [](Index n) {
    const auto keys = whole_numbers<int>(n, -n / 4, n / 4, 1);
    const auto host = random_values<float>(n, 2);
    const auto order = stable_order(keys, std::less<>{});
    const auto [sorted, values] = fv::sort_by_key(upload(keys), upload(host, 1));
    expect(is(sorted, picked(keys, order)), is(values, picked(host, order)));
  });
}

constexpr auto by_high_bits = [](auto a, auto b) { return a >> 24 < b >> 24; };

TEST(OrderSweep, AComparatorSortsStably) {
  sweep(sort_lengths(), [](Index n) {
    const auto host = random_values<int>(n, 1);
    expect(is(fv::sort(upload(host, 1), by_high_bits), picked(host, stable_order(host, by_high_bits))));
  });
}

TEST(OrderSweep, MergeTakesTiesFromTheFirstArray) {
  sweep(sort_lengths(), [](Index n) {
    for (const Index first : {Index{0}, std::min<Index>(n, 1), n / 3, n}) {
      auto keys = random_values<int>(n, 1);
      std::stable_sort(keys.begin(), keys.begin() + first, by_high_bits);
      std::stable_sort(keys.begin() + first, keys.end(), by_high_bits);
      auto order = table(n, std::identity{});
      std::inplace_merge(order.begin(), order.begin() + first, order.end(),
                         [&](Index i, Index j) { return by_high_bits(keys[i], keys[j]); });
      const auto [merged, origins] = fv::merge_by_key(
          upload<int>({keys.begin(), keys.begin() + first}), upload<int>({keys.begin() + first, keys.end()}),
          fv::iota(first), fv::iota(n - first) + first, by_high_bits);
      expect(is(merged, picked(keys, order)), is(origins, order));
    }
  });
}

// A permutation's sorted order is known without sorting it on the host.
TEST(Order, LongArrays) {
  const Index n = on_simulator() ? 20'011 : on_cpu() ? 1'000'003 : (Index{1} << 22) + 77;
  const auto host = random_permutation(n, 1);
  const auto ramp = table(n, std::identity{});
  const auto x = upload(host);
  expect(is(fv::sort(x), ramp));
  EXPECT_EQ(difference(picked(host, fv::argsort(fv::cast<float>(x)).to_host()), ramp), "");
  expect(is(fv::sort(x, [](auto a, auto b) { return a - b < 0; }), ramp));
  // Only the middle bits of these keys vary.
  expect(
      is(fv::sort((x << 8) - 5'000'000'000), each([](Index a) { return (a << 8) - 5'000'000'000; }, ramp)));
}

// From 2^22 keys on, a GPU first finds which of their bits vary.
TEST(Order, LongArraysOfEveryWidthAndAlignment) {
  const Index n = on_simulator() ? 2'011 : on_cpu() ? 200'003 : (Index{1} << 22) + 77;
  const auto small = whole_numbers<int>(n + 1, -50, 50, 1);
  const auto check = [&]<class T>(std::vector<T> host) {
    const auto unaligned = fv::slice(upload(host), 1, n + 1);
    host.erase(host.begin());
    const auto order = stable_order(host, std::less<>{});
    expect(is(fv::argsort(unaligned), order));
    fv::Vector<T> in_place(host);
    in_place = fv::sort(in_place);
    expect(is(in_place, picked(host, order)));
  };
  check(small);
  check(std::vector<int>(n + 1, 7));
  check(each([](int a) { return static_cast<std::int8_t>(a); }, small));
  check(each([](int a) { return static_cast<std::uint16_t>(a * 600); }, small));
  check(each([](int a) { return a == 1 ? -0.0F : static_cast<float>(a); }, small));
  check(each([](int a) { return a == 1 ? -0.0 : a * 0.25; }, small));
}

TEST(Order, SortingLeavesItsInputAloneUnlessAssigned) {
  const auto host = random_values<std::uint32_t>(5'003, 1);
  const auto sorted = picked(host, stable_order(host, std::less<>{}));
  fv::Vector<std::uint32_t> x(host);
  expect(is(fv::sort(x), sorted), is(x, host));
  x = fv::sort(x);
  expect(is(x, sorted));
}

TEST(Order, ProducersAndWidePayloads) {
  const fv::Vector<int> x{3, -1, 2, 1};
  const auto [keys, values] = fv::sort_by_key(x * x, fv::zip(x * 0.5, x > 1));
  expect(is(keys + 1, {2, 2, 5, 10}), is(values, {{-0.5, false}, {0.5, false}, {1, true}, {1.5, true}}));
}

TEST(Order, ArgsortWithAComparatorAndWithTupleKeys) {
  const fv::Vector<float> x{2, nan32, 1, 2, -0.f, 0.f};
  const fv::Vector<int> y{1, 0, 5, 0, 3, 2};
  expect(is(fv::argsort(y, [](auto a, auto b) { return a % 2 < b % 2; }), {1, 3, 5, 0, 2, 4}));
  expect(is(fv::argsort(fv::zip(x, y)), {5, 4, 2, 3, 0, 1}));
}

TEST(Order, DescendingKeepsNanLastEverywhere) {
  const fv::Vector<float> x{5, 2, 2, 0.f, -0.f, -1, nan32}, needles{2, -0.f, nan32, 9};
  const std::greater<> down;
  expect(is(fv::is_sorted(x, down), true), is(fv::is_sorted_until(x), 1),
         is(fv::lower_bound(x, needles, down), {1, 3, 6, 0}),
         is(fv::upper_bound(x, needles, down), {3, 5, 7, 0}),
         is(fv::binary_search(x, needles, down), {true, true, true, false}));
  expect(is(fv::merge(x, fv::Vector<float>{3, nan32}, down), {5, 3, 2, 2, 0.f, -0.f, -1, nan32, nan32}));
}

TEST(Order, OneNeedleGivesOneValue) {
  const fv::Vector<int> x{1, 3, 3, 7};
  static_assert(std::is_same_v<decltype(fv::lower_bound(x, 3)), fv::Val<Index>>);
  expect(is(fv::lower_bound(x, 3), 1), is(fv::upper_bound(x * 2, 6), 3), is(fv::binary_search(x, 4), false),
         is(fv::upper_bound(x, x[3]), 4),
         is(fv::lower_bound(x, 2, [](auto a, auto b) { return a / 4 < b / 4; }), 0),
         is(fv::lower_bound(fv::Vector<int>(), 3), 0), is(fv::binary_search(fv::Vector<int>(), 3), false));
}

TEST(Order, SearchesFuse) {
  const fv::Vector<int> edges{10, 20}, x{5, 10, 25};
  const auto total = fv::sum(fv::upper_bound(edges, x + 1) * 2);
  EXPECT_EQ(fv::explain(total).kernel_count(), 1);
  expect(is(total, 6));
}

TEST(Order, InconsistentInputNeitherHangsNorStrays) {
  const Index n = medium_length();
  const auto x = upload(whole_numbers<int>(n, 0, 999, 1));
  const auto nonsense = [](auto a, auto b) { return (a * 31 + b * 17) % 5 < 2; };
  EXPECT_EQ(std::ssize(fv::sort(x, nonsense).to_host()), n);
  EXPECT_EQ(std::ssize(fv::merge(x, x).to_host()), 2 * n);
  const auto places = fv::lower_bound(x, x, nonsense).to_host();
  EXPECT_TRUE(std::all_of(places.begin(), places.end(), [&](Index i) { return i >= 0 && i <= n; }));
}

TEST(Order, KeysAndValuesNeedEqualLengths) {
  const auto x = fv::iota(17), y = fv::iota(23);
  EXPECT_ERROR(fv::ShapeError, fv::sort_by_key(x, y), "sort_by_key", "17", "23");
  EXPECT_ERROR(fv::ShapeError, fv::merge_by_key(x, y, y, x), "merge_by_key", "17", "23");
}

}  // namespace
