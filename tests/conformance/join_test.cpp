// contains, index_of, the joins and Lookup.

#include <map>

#include "support/harness.hpp"

namespace {

using namespace fusevec::test;
using Positions = std::vector<Index>;

template <class K>
std::pair<Positions, Positions> host_join(const std::vector<K>& left, const std::vector<K>& right,
                                          bool keeps_unmatched) {
  std::map<K, Positions> rows;
  for (Index j = 0; j < std::ssize(right); ++j) rows[right[j]].push_back(j);
  std::pair<Positions, Positions> pairs;
  for (Index i = 0; i < std::ssize(left); ++i) {
    for (const Index j : rows.contains(left[i]) ? rows[left[i]] : Positions(keeps_unmatched, -1))
      pairs.first.push_back(i), pairs.second.push_back(j);
  }
  return pairs;
}

TEST(Joins, GiveAllPairsInOrderHoweverTheKeysLie) {
  for (const auto& [m, n, count] : {std::array<Index, 3>{0, 0, 1},
                                    {5, 0, 1},
                                    {0, 5, 1},
                                    {2'500, 900, 700},
                                    {40, 1'500, 2},
                                    {900, 30, 1'000'000}}) {
    for (const Index spread : {Index{1}, Index{1} << 20}) {
      const auto keys = [&, most = count](Index length, int seed) {
        return each([&](Index key) { return key * spread; }, whole_numbers<Index>(length, -1, most, seed));
      };
      const auto left = keys(m, 1), right = keys(n, count > 1'000 ? 1 : 2);
      const auto inner = host_join(left, right, false), outer = host_join(left, right, true);
      const auto [i, j] = fv::inner_join(upload(left), upload(right));
      const auto [k, l] = fv::left_join(upload(left), fv::Lookup(upload(right)));
      const auto firsts = each(
          [&](Index key) -> Index {
            const auto found = std::ranges::find(right, key);
            return found == right.end() ? -1 : found - right.begin();
          },
          left);
      expect(is(i, inner.first), is(j, inner.second));
      expect(is(k, outer.first), is(l, outer.second), is(fv::index_of(upload(right), upload(left)), firsts));
    }
  }
}

// A table then has just enough homes to tell apart the keys that share a tag, and some of these do.
TEST(Joins, MistakeNoKeyForAnotherInAFullTable) {
  const Index rows = (Index{1} << 19) - 1;
  const auto keys = fv::iota<std::uint32_t>(2 * rows) * 2'654'435'761U;
  const fv::Vector<std::uint32_t> left = keys ^ keys >> 13, right = fv::head(left, rows);
  const auto place = fv::iota(2 * rows), wanted = fv::where(place < rows, place, -1);
  expect(is(fv::count(fv::index_of(right, left) != wanted), 0),
         is(fv::count(fv::index_of(fv::filter(left, place < rows), left) != wanted), 0));
}

TEST(Joins, KnowAWideKeyByAllItsBits) {
  const auto bit = fv::iota<std::uint64_t>(64);
  const fv::Vector<std::uint64_t> left = std::uint64_t{1} << bit;
  const auto wanted = fv::where(bit % 2 == 0, fv::iota(64) / 2, -1);
  const fv::Lookup filtered(fv::filter(left, bit % 2 == 0));
  expect(is(fv::index_of(filtered, left), wanted.to_host()));
}

TEST(Joins, HaveNoKeyThatMeansEmpty) {
  const fv::Vector<Index> keys{0, -1, std::numeric_limits<Index>::min(), std::numeric_limits<Index>::max()};
  const auto [left, right] = fv::inner_join(keys, keys);
  expect(is(left, {0, 1, 2, 3}), is(right, {0, 1, 2, 3}));
}

TEST(Joins, TakeRecordsAndTieAsASortDoes) {
  const auto right = fv::zip(fv::Vector<double>{nan32, 0.0, 0.0}, fv::Vector<Index>{1, 2, 3});
  const auto left = fv::zip(fv::Vector<float>{-0.0f, -nan32, 0, nan32}, fv::Vector<int>{3, 1, 1, 2});
  expect(is(fv::index_of(right, left), {2, 0, -1, -1}), is(fv::contains(right, std::tuple(0.0, 2)), true));
}

TEST(Joins, CompareInTheCommonType) {
  const fv::Lookup table(fv::Vector<std::int8_t>{1, -1, 44});
  expect(is(fv::index_of(table, fv::Vector<int>{257, -1, 300, 44}), {-1, 1, -1, 2}),
         is(fv::contains(table, fv::Vector<float>{1.5f, 44, nan32}), {false, true, false}),
         is(fv::index_of(fv::Vector<float>{0.1f, 0.5f, nan32}, fv::Vector<double>{0.1, 0.5, nan32, 1e300}),
            {-1, 1, 2, -1}),
         is(fv::index_of(fv::Vector<bool>{true}, fv::Vector<int>{2, 1, 0}), {-1, 0, -1}),
         is(fv::contains(table, 2.5), false));
}

TEST(Probes, FuseLikeMaps) {
  const fv::Lookup table(fv::Vector<Index>{1'000'000'007, 5, -9, 5});
  const fv::Vector<Index> x{5, 6, -9, 1'000'000'007};
  const auto found = fv::filter(x * 2, fv::contains(table, x) && !fv::contains(table, x + 14));
  const auto in_loop = fv::map(x, [&](auto each) {
    return fv::fold(0, 2, Index{0},
                    [&](auto total, auto k) { return total + fv::index_of(table, each - k); });
  });
  const auto chained = fv::index_of(table, fv::index_of(table, x) + 4);
  const fv::Plan plan = fv::explain(found, fv::count(fv::contains(table, x)), chained);
  EXPECT_EQ(plan.kernel_count(), 1U);
  EXPECT_EQ(plan.host_waits(), 0U);
  expect(is(found, {10, 2'000'000'014}), is(chained, {1, -1, -1, -1}));
  expect(is(in_loop, {0, 0, 1, -1}),
         is(fv::inclusive_scan(fv::index_of(table, fv::shift(x, 1, 5))), {1, 2, 1, 3}));
  EXPECT_EQ(fv::contains(table, fv::reshape(x, {2, 2})).shape(), (fv::Shape{2, 2}));
}

TEST(Probes, KeepTheRulesOfFaults) {
  const fv::Vector<int> few{5, 1'000'000}, places{1, 9, 0};
  expect(is(places < 2 && fv::contains(few, few[places]), {true, false, true}));
  EXPECT_ERROR(fv::IndexError, fv::contains(few, few[places]).to_host(), "9");
  EXPECT_ERROR(fv::IndexError, fv::contains(few[places], few).to_host(), "9");
}

TEST(Lookups, AreSnapshots) {
  fv::Vector<int> keys{4, 8};
  const fv::Lookup<int> table(keys);
  keys = keys + 1;
  expect(is(fv::index_of(table, fv::Vector<int>{8, 9}), {1, -1}));
}

TEST(Joins, NeverWrapTheirSize) {
  if (on_simulator()) GTEST_SKIP() << "too long to simulate";
  const fv::Vector<int> same = fv::zeros<int>(1 << 16), more = fv::zeros<int>(1 << 20);
  EXPECT_EQ(fv::inner_join(same, same).first.size(), Index{1} << 32);
  EXPECT_ERROR(fv::OutOfMemory, fv::evaluate(fv::inner_join(more, more)), "out of memory");
  expect(is(fv::inner_join(fv::Vector<int>{1}, more).first, {}));
}

}  // namespace
