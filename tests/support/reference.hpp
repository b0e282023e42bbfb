#pragma once

// Plain host versions of what the standard library lacks, and an operator that notices any wrong order.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "support/data.hpp"

namespace fusevec::test {

/// The function x -> a * x + b, modulo 2^32.
using Affine = std::tuple<std::uint32_t, std::uint32_t>;

/// `first` and then `second`: associative, not commutative, and the same on the host and on a device.
inline constexpr auto compose = [](auto first, auto second) {
  auto [a, b] = first;
  auto [c, d] = second;
  return std::tuple(a * c, b * c + d);
};

/// Odd factors, so that no run of them forgets what came before.
inline std::vector<Affine> random_affines(Index n, int seed) {
  std::vector<Affine> result;
  result.reserve(n);
  for (const std::uint64_t bits : random_values<std::uint64_t>(n, seed))
    result.emplace_back(bits | 1, bits >> 32);
  return result;
}

template <class T, class Op>
std::vector<T> scanned(std::vector<T> values, Op op) {
  std::partial_sum(values.begin(), values.end(), values.begin(), op);
  return values;
}

/// Where each run of equal keys starts, and then the length: CSR offsets.
template <class K>
std::vector<Index> run_offsets(const std::vector<K>& keys) {
  std::vector<Index> offsets;
  for (Index i = 0; i < std::ssize(keys); ++i) {
    if (i == 0 || !(keys[i - 1] == keys[i])) offsets.push_back(i);
  }
  offsets.push_back(std::ssize(keys));
  return offsets;
}

template <class T, class Op>
std::vector<T> scanned_segments(std::vector<T> values, const std::vector<Index>& offsets, Op op) {
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    const auto first = values.begin() + offsets[s];
    std::partial_sum(first, values.begin() + offsets[s + 1], first, op);
  }
  return values;
}

template <class T, class Op>
std::vector<T> reduced_segments(const std::vector<T>& values, const std::vector<Index>& offsets, T init,
                                Op op) {
  std::vector<T> result;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    result.push_back(std::accumulate(values.begin() + offsets[s], values.begin() + offsets[s + 1], init, op));
  }
  return result;
}

/// The default order, or with `descending` that of std::greater<>: NaN goes last in both.
template <class T>
struct NanLast {
  bool descending = false;

  bool operator()(T a, T b) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
    }
    return descending ? b < a : a < b;
  }
};

template <class T, class Less>
std::vector<Index> stable_order(const std::vector<T>& keys, Less less) {
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index i, Index j) { return less(keys[i], keys[j]); });
  return order;
}

template <class T>
std::vector<T> picked(const std::vector<T>& values, const std::vector<Index>& positions) {
  std::vector<T> result;
  result.reserve(positions.size());
  for (const Index i : positions) result.push_back(values[i]);
  return result;
}

}  // namespace fusevec::test
