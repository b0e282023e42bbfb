#include "spread.hpp"

namespace fusevec::test {
namespace {

using Moves = Spread;

Vector<Point> random_points(Index n, int seed) {
  return fv::make<Point>(Vector(random_values<std::int8_t>(n, seed)), Vector(random_values<double>(n, seed)),
                         Vector(random_mask(n, 0.5, seed)));
}

TEST_F(Moves, BlocksAreEvenAndInOrder) {
  for (const Index n : {Index{0}, Index{1}, Index{10}, std::numeric_limits<Index>::max()}) {
    const auto [first, last] = team.block(n);
    const std::vector<Index> edges = team.all_gather(Vector<Index>{first, last}).to_host();
    EXPECT_EQ(edges.front(), 0);
    EXPECT_EQ(edges.back(), n);
    EXPECT_EQ(first, team.rank() == 0 ? 0 : edges[2 * team.rank() - 1]);
    EXPECT_LE(std::abs(last - first - n / team.size()), 1);
  }
  EXPECT_ERROR(fv::ShapeError, team.block(-1), "block", "-1");
}

TEST_F(Moves, OfRecords) {
  fuzz([&](Index n, int seed) {
    const Vector whole = random_points(n, seed), x = mine(whole);
    const auto [first, last] = team.block(n);
    expect_same(team.all_gather(x), whole);
    expect_same(team.rebalance(x), rows_of(whole, first, last));
    const Index by = below(2 * n + 5) - n - 2;
    const Point fill{7, 0.5, true};
    expect_same(team.shift(x, by, fill), mine(fv::shift(whole, by, fill)));

    const Vector<Index> indices =
        whole_numbers<Index>(n == 0 ? 0 : (seed + team.rank() * 37) % 3 * 50, 0, n - 1, seed + team.rank());
    expect_same(team.gather(x, indices), whole[indices]);
  });
}

TEST_F(Moves, OfRows) {
  for (const Index by : {1, -2, 7}) {
    cut(8);
    const Vector<int> whole(random_values<int>(48, 1), {8, 2, 3});
    // An empty vector stands for no rows of any shape.
    const Vector<int> x = begin == end ? Vector<int>() : mine(whole);
    const auto [first, last] = team.block(8);
    expect_same(team.all_gather(x), whole);
    expect_same(team.rebalance(x), rows_of(whole, first, last));
    expect_same(team.shift(x, by, -1), mine(fv::shift(whole, by, -1, fv::axis(0))));
    const Vector<std::uint8_t> indices({7, 0, 3, 3}, {2, 2});
    expect_same(team.gather(x, indices), fv::take(whole, indices, fv::axis(0)));
  }
}

TEST_F(Moves, ShiftByTheFurthestDistances) {
  for (const Index by : {std::numeric_limits<Index>::min(), std::numeric_limits<Index>::max()})
    expect_same(team.shift(fv::iota(3), by, 9), fv::full<Index>(3, 9));
}

TEST_F(Moves, ShiftSendsOnlyTheRowsThatCrossAndFuses) {
  const Vector<float> u = fv::zeros<float>({100, 8});
  Expr<float> above;
  const Traffic used = traffic_of([&] { above = team.shift(u, 2, 0); });
  EXPECT_EQ(used.collectives, 1);
  EXPECT_EQ(used.bytes, is_last() ? 0 : 2 * 8 * 4);
  EXPECT_EQ(fv::explain(fv::sum(above * u)).kernel_count(), 1U);
}

TEST_F(Moves, SplitAPieceThatPassesTheLimitOfAMessage) {
  team = mpi::Team(MPI_COMM_WORLD, {.message_bytes = 1001 + team.rank()});
  const auto whole = fv::iota(5000);
  std::tie(begin, end) = team.block(5000);
  Vector<Index> piece;
  const Traffic used = traffic_of([&] { piece = team.all_gather(mine(whole)); });
  EXPECT_EQ(used.largest, 1001);
  expect_same(piece, whole);
}

TEST_F(Moves, AnswerInRoundsWhereEveryRankAsksOne) {
  constexpr Index n = 50'000;
  const auto indices = (fv::iota(n) + team.rank()) % 5;
  Vector<Index> found;
  const Traffic used =
      traffic_of([&] { found = team.gather(fv::sequence<Index>(5, 5 * team.rank()) * 3, indices); });
  expect_same(found, indices * 3);
  EXPECT_EQ(used.collectives, 4 + 2 * ((team.size() + 1) / 2));
}

TEST_F(Moves, AnswerWideRowsAFewAtATime) {
  const Vector<int> x = fv::broadcast_to(fv::Val(team.rank() + 7), {1, Index{1} << 18});
  Vector<int> found;
  const Traffic used = traffic_of([&] { found = team.gather(x, fv::zeros<int>(1)); });
  EXPECT_TRUE(fv::all(found == 7).get());
  EXPECT_EQ(used.collectives, 4 + 2 * ((team.size() + 1) / 2));
}

TEST_F(Moves, GatherWhereTheIndicesAre) {
  const Vector<int> indices({2, 0}, Device::simulator());
  const Scope scope({.device = Device::cpu()});
  expect_same(team.gather(fv::iota<int>(3), indices), indices);
}

TEST_F(Moves, FollowTheWorkOnAStream) {
  const Scope scope({.stream = Stream(team.device())});
  const Vector<Index> x = fv::sequence<Index>(100, 100 * team.rank());
  expect_same(team.all_gather(x * 2), fv::iota(100 * team.size()) * 2);
}

TEST_F(Moves, KeepToTheirOwnCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, team.rank() % 2, 0, &half);
  const mpi::Team some(half);
  MPI_Comm_free(&half);
  expect_same(some.all_gather(Vector<Index>{team.rank()}),
              fv::sequence<Index>(some.size(), team.rank() % 2, 2));
}

}  // namespace
}  // namespace fusevec::test
