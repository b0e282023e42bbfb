#pragma once

// Every rank makes the same whole array and the same cuts, so each can check its own piece against one
// process's result. Tests use only EXPECT: a rank that left one early would leave the others waiting.

#include <gtest/gtest.h>

#include <fusevec/mpi.hpp>
#include <random>

#include "support/compare.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "traffic.hpp"

namespace fv = fusevec;

namespace fusevec::test {

struct Point {
  BOOST_HANA_DEFINE_STRUCT(Point, (std::int8_t, tag), (double, weight), (bool, seen));
};

/// `t -> a * t + b`. Composing them is associative, and does not commute.
using Affine = std::tuple<std::uint32_t, std::uint32_t>;
inline constexpr auto composed = [](const Val<Affine>& first, const Val<Affine>& second) {
  const auto [a, b] = first;
  const auto [c, d] = second;
  return std::tuple(a * c, b * c + d);
};

template <class T>
void expect_same(const Expr<T>& actual, const Expr<T>& expected, double tolerance = 0) {
  EXPECT_EQ(actual.shape(), expected.shape());
  EXPECT_EQ(difference(actual.to_host(), expected.to_host(), tolerance), "");
}

template <class T>
void expect_same(const Val<T>& actual, const Val<T>& expected, double tolerance = 0) {
  EXPECT_EQ(difference<T>({actual.get()}, {expected.get()}, tolerance), "");
}

class Spread : public testing::Test {
 protected:
  /// Cuts `rows` into pieces, of which some are empty and one may be all.
  void cut(Index rows) {
    std::vector<Index> edges{0, rows};
    while (std::ssize(edges) <= team.size())
      edges.push_back(below(3) == 0 ? edges[below(std::ssize(edges))] : below(rows + 1));
    std::ranges::sort(edges);
    begin = edges[team.rank()];
    end = edges[team.rank() + 1];
  }

  /// Runs `check(rows, seed)` on many lengths and cuts. `--gtest_random_seed=N` tries others.
  template <class Check>
  void fuzz(const Check& check, Index least = 0) {
    for (int round = 0; round < 24; ++round) {
      const Index rows = least + (round < 3 ? round : below(round % 2 == 0 ? 12 : 700));
      // Half of the rounds split messages inside elements, and half hand the simulator's memory to MPI.
      team = mpi::Team(MPI_COMM_WORLD, {.message_bytes = round % 4 < 2 ? 1 << 30 : 61,
                                        .device_memory = round % 8 < 4 ? std::nullopt : is_simulated()});
      cut(rows);
      SCOPED_TRACE(testing::Message()
                   << "rank " << team.rank() << " has " << begin << " to " << end << " of " << rows);
      check(rows, static_cast<int>(below(1'000'000)));
    }
  }

  /// This rank's piece, in memory of its own.
  template <class T>
  Vector<T> mine(const Expr<T>& whole) const {
    return rows_of(whole, begin, end);
  }

  template <class T>
  static Vector<T> rows_of(const Expr<T>& whole, Index first, Index last) {
    const Index width = mpi::detail::with_rows(whole.shape(), 1).element_count();
    const std::vector<T> all = whole.to_host();
    return Vector<T>(std::vector<T>(all.begin() + first * width, all.begin() + last * width),
                     mpi::detail::with_rows(whole.shape(), last - first));
  }

  /// Whether every rank has the same bits.
  template <class T>
  bool agreed(const Scalar<T>& value) const {
    std::vector<T> all(team.size());
    const T own = value.get();
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, MPI_COMM_WORLD);
    return std::ranges::all_of(all, [&](const T& each) { return identical(each, own); });
  }

  Index below(Index limit) { return static_cast<Index>(random_() % limit); }
  bool is_last() const { return team.rank() == team.size() - 1; }

  mpi::Team team{MPI_COMM_WORLD};
  Index begin = 0, end = 0;

 private:
  std::optional<bool> is_simulated() const {
    return team.device() == Device::simulator() ? std::optional(true) : std::nullopt;
  }

  Scope scope_{{.device = team.device()}};
  std::mt19937_64 random_{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
};

inline Vector<Affine> random_maps(Index n, int seed) {
  return zip(Vector(random_values<std::uint32_t>(n, seed)) | 1U,
             Vector(random_values<std::uint32_t>(n, seed + 1)));
}

/// Small whole numbers, both zeros, and now and then a NaN.
inline Vector<float> with_ties(Index n, int seed) {
  std::vector<float> values = whole_numbers<float>(n, -3, 5, seed);
  for (float& value : values) value = value == 4 ? -0.0F : value == 5 && seed % 2 == 0 ? NAN : value;
  return values;
}

}  // namespace fusevec::test
