#include "spread.hpp"

namespace fusevec::test {
namespace {

using Totals = Spread;

TEST_F(Totals, OfIntegersEqualOneProcesss) {
  fuzz([&](Index n, int seed) {
    const Vector whole(random_values<Index>(n, seed));
    const Vector x = mine(whole);
    expect_same(team.sum(x), fv::sum(whole));
    expect_same(team.dot(x, x), fv::dot(whole, whole));
    expect_same(team.count(x > 0), fv::count(whole > 0));
    expect_same(team.count(x, [](auto each) { return each > 0; }), fv::count(whole > 0));
    expect_same(team.reduce(x, 7), fv::reduce(whole, 7));
    EXPECT_EQ(team.length(x), n);
    EXPECT_EQ(team.offset(x), begin);
  });
}

TEST_F(Totals, NeedNoIdentityAndKeepTheOrder) {
  fuzz([&](Index n, int seed) {
    const Vector whole = random_maps(n, seed), x = mine(whole);
    const Affine init{3, 5};
    expect_same(team.reduce(x, init, composed), fv::reduce(whole, init, composed));
    expect_same(team.inclusive_scan(x, composed), mine(fv::inclusive_scan(whole, composed)));
    expect_same(team.exclusive_scan(x, init, composed), mine(fv::exclusive_scan(whole, init, composed)));
  });
}

TEST_F(Totals, CombineInRankOrder) {
  const Vector all = random_maps(team.size(), 1);
  expect_same(team.combine(all[team.rank()], composed), fv::reduce(all, Affine{1, 0}, composed));
  EXPECT_EQ(team.combine(fv::Val(team.rank() + 1), std::plus<>{}).get(), team.size() * (team.size() + 1) / 2);
  EXPECT_EQ(team.combine(fv::Val(team.rank()), fv::maximum).get(), team.size() - 1);
}

TEST_F(Totals, FindTheFirstExtreme) {
  fuzz(
      [&](Index n, int seed) {
        const Vector whole = with_ties(n, seed), x = mine(whole);
        expect_same(team.min(x), fv::min(whole));
        expect_same(team.max(x), fv::max(whole));
        expect_same(team.argmin(x), fv::argmin(whole));
        expect_same(team.argmax(x), fv::argmax(whole));
      },
      1);
}

TEST_F(Totals, TakePiecesThatAFilterEmpties) {
  const auto [first, last] = team.block(40);
  const auto all = fv::iota(40), own = fv::sequence<Index>(last - first, first);
  const auto late = fv::filter(all, all >= 35), x = fv::filter(own, own >= 35);
  EXPECT_EQ(team.length(x), 5);
  EXPECT_EQ(team.min(x).get(), 35);
  EXPECT_EQ(team.argmax(x).get(), 4);
  EXPECT_EQ(team.mean(x).get(), 37);
  EXPECT_EQ(team.variance(x).get(), 2);
  expect_same(team.all_gather(team.inclusive_scan(x)), fv::cumsum(late));
  expect_same(team.all_gather(team.shift(x, 1, -1) + x), fv::shift(late, 1, -1) + late);
  EXPECT_ERROR(fv::ValueError, team.max(fv::filter(own, own > 99)), "max");
}

TEST_F(Totals, OfNothing) {
  const Vector<float> none;
  EXPECT_EQ(team.sum(none).get(), 0);
  EXPECT_TRUE(std::isnan(team.mean(none).get()));
  EXPECT_TRUE(std::isnan(team.variance(none).get()));
  EXPECT_ERROR(fv::ValueError, team.min(none), "min");
  EXPECT_ERROR(fv::ValueError, team.argmax(none), "argmax");
}

TEST_F(Totals, OfFloatsHaveTheSameBitsOnEveryRank) {
  fuzz([&](Index n, int seed) {
    const Vector<double> whole = fv::abs(Vector(random_values<double>(n, seed)));
    const Vector x = mine(whole);
    for (const auto& [ours, alone] : {std::pair<Scalar<double>, Val<double>>{team.sum(x), fv::sum(whole)},
                                      {team.mean(x), fv::mean(whole)},
                                      {team.variance(x), fv::variance(whole)}}) {
      expect_same(ours, alone, 1e-12);
      EXPECT_TRUE(agreed(ours));
    }
  });
}

TEST_F(Totals, KeepLargeMeansAndHugeElements) {
  cut(1000);
  const auto steps = fv::iota(1000) % 7;
  const double variance = fv::variance(steps).get();
  EXPECT_NEAR(team.variance(mine(steps + (Index{1} << 62))).get(), variance, 1e-12);
  EXPECT_NEAR(team.variance(mine(fv::cast<float>(steps) + 1e7F)).get(), variance, 1e-5);
  EXPECT_NEAR(team.mean(mine(fv::full(1000, 1e308))).get(), 1e308, 1e295);
  const auto far_apart = fv::concat(Vector<float>{3e20F, -3e20F}, fv::zeros<float>(998));
  expect_same(team.variance(mine(far_apart)), fv::variance(far_apart), 1e-5);
  const Vector turning =
      fv::evaluate(fv::make<std::complex<double>>(fv::cast<double>(steps), 1.0 * fv::iota(1000)));
  expect_same(team.mean(mine(turning)), fv::mean(turning), 1e-12);
  expect_same(team.variance(mine(turning)), fv::variance(turning), 1e-12);
}

TEST_F(Totals, MeansOfEqualElementsAreThoseElements) {
  for (const double value : {3.0, std::numeric_limits<double>::denorm_min(), 0x1.fp1023}) {
    for (const Index n : {4, 5, 37}) {
      const auto [first, last] = team.block(n);
      EXPECT_EQ(team.mean(fv::full(last - first, value)).get(), value);
    }
  }
}

TEST_F(Totals, OfSixteenBitsAreRoundedOnce) {
  // Each 1 alone is lost beside 256.
  const auto all = fv::cast<bfloat16>(fv::where(fv::iota(5) == 0, 256, 1));
  std::tie(begin, end) = team.block(5);
  expect_same(team.reduce(mine(all), 2), fv::reduce(all, 2));
  expect_same(team.combine(all[team.rank()]), fv::reduce(fv::slice(all, 0, team.size())));
  expect_same(team.inclusive_scan(mine(all)), mine(fv::inclusive_scan(all)));
  expect_same(team.exclusive_scan(mine(all), 2), mine(fv::exclusive_scan(all, 2)));
  EXPECT_TRUE(std::signbit(team.reduce(fv::full(2, -0.0), -0.0).get()));
}

TEST_F(Totals, OfMatricesAreFlat) {
  cut(9);
  const Vector<int> whole(whole_numbers<int>(27, 0, 20, 3), {9, 3});
  EXPECT_EQ(team.length(mine(whole)), 9);
  expect_same(team.argmax(mine(whole)), fv::argmax(whole));
  expect_same(team.reduce(mine(whole), 1, std::bit_xor<>{}), fv::reduce(whole, 1, std::bit_xor<>{}));
  expect_same(team.variance(mine(whole)), fv::variance(whole), 1e-12);
}

TEST_F(Totals, TakeOneKernelAndOneCollective) {
  const Vector<double> x = fv::iota<double>(1000);
  const auto cost = [&](const auto& call) {
    const auto before = fv::stats().launches;
    const Traffic used = traffic_of(call);
    EXPECT_EQ(used.collectives, 1);
    EXPECT_EQ(used.messages, 0);
    return fv::stats().launches - before;
  };
  EXPECT_EQ(cost([&] { team.sum(x * x); }), 1);
  EXPECT_EQ(cost([&] { team.mean(x * x); }), 1);
  EXPECT_EQ(cost([&] { team.variance(x * x); }), 1);
  // And one thread that folds the ranks' parts.
  EXPECT_EQ(cost([&] { team.argmin(x * x); }), 2);
  EXPECT_EQ(cost([&] { team.reduce(x * x, 0, fv::maximum); }), 2);
}

}  // namespace
}  // namespace fusevec::test
