#include "spread.hpp"

namespace fusevec::test {
namespace {

class Keys : public Spread {
 protected:
  template <class T>
  void expect_sorted(const Vector<T>& piece, const Expr<T>& expected) {
    expect_same(team.all_gather(piece), expected);
    EXPECT_LE(piece.size(), 2 * ((expected.size() + team.size() - 1) / team.size()));
  }
};

TEST_F(Keys, SortStably) {
  fuzz([&](Index n, int seed) {
    const Vector whole = with_ties(n, seed), x = mine(whole);
    expect_sorted(team.sort(x), fv::sort(whole));
    const auto [keys, places] = team.sort_by_key(x, mine(fv::iota(n)), std::greater<>{});
    expect_sorted(keys, fv::sort(whole, std::greater<>{}));
    expect_sorted(places, fv::argsort(whole, std::greater<>{}));
  });
}

TEST_F(Keys, SortByAnyOrder) {
  const auto by_last_digit = [](auto a, auto b) { return fv::get<1>(a) % 10U < fv::get<1>(b) % 10U; };
  fuzz([&](Index n, int seed) {
    const Vector whole = random_maps(n, seed);
    expect_sorted(team.sort(mine(whole), by_last_digit), fv::sort(whole, by_last_digit));
  });
}

TEST_F(Keys, SortFromSamplesAndSpreadEqualOnes) {
  constexpr Index n = 20'000;
  for (const Index distinct : {Index{1}, Index{3}, n}) {
    cut(n);
    const Vector whole(whole_numbers<int>(n, 1, distinct, 5));
    expect_sorted(team.sort_by_key(mine(whole), mine(fv::iota(n))).second, fv::argsort(whole));
  }
  // Every rank has keys for every other.
  const auto whole = fv::iota(n * team.size()) * 7919 % 1000;
  const auto places = fv::sequence<Index>(n, n * team.rank());
  expect_sorted(team.sort_by_key(whole[places], places).second, fv::argsort(whole));
}

TEST_F(Keys, SortSendsEachElementOnce) {
  constexpr Index n = 20'000;
  const Vector x(random_values<int>(n, team.rank()));
  const Traffic used = traffic_of([&] { team.sort(x); });
  EXPECT_LE(used.bytes, n * 4);
  EXPECT_LE(used.collectives, 6);
}

TEST_F(Keys, ShuffleToOneRankInOrder) {
  fuzz([&](Index n, int seed) {
    const Vector whole =
        fv::evaluate(fv::zip(with_ties(n, seed), Vector(whole_numbers<int>(n, 0, 2, seed + 1))));
    const auto [keys, places] = team.shuffle(mine(whole), mine(fv::iota(n)));
    expect_same(keys, whole[places]);
    EXPECT_TRUE(fv::is_sorted(places).get());
    expect_same(fv::sort(team.all_gather(places)), fv::iota(n));
    EXPECT_EQ(team.combine(fv::count_distinct(keys)).get(), fv::count_distinct(whole).get());
  });
}

TEST_F(Keys, ShuffleEvenlyAndAlikeInEveryType) {
  constexpr Index n = 2000;
  const auto keys = (fv::sequence<Index>(n, n * team.rank()) - n) * 1024;
  const Vector<Index> met = team.shuffle(keys, keys).second;
  EXPECT_NEAR(met.size(), n, n / 10.0);
  EXPECT_TRUE(fv::is_sorted(met).get());
  expect_same(team.sum(met), team.sum(keys));
  expect_same(team.shuffle(fv::cast<int>(keys), keys).second, met);
  expect_same(team.shuffle(fv::cast<float>(keys), keys).second, met);
}

}  // namespace
}  // namespace fusevec::test
