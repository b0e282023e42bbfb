#pragma once

// The loops that the OpenMP peer is made of.

#include <omp.h>

#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "peers/peer.hpp"

namespace bench {

/// Floats are added in blocks of this many, and the blocks as doubles, or long sums would drift.
inline constexpr int block = 4096;

template <class Body>
void for_each(int n, Body body) {
#pragma omp parallel for simd schedule(static)
  for (int i = 0; i < n; ++i) body(i);
}

/// Accumulators side by side. g++ keeps these in registers, and those of `omp simd reduction` in memory.
inline constexpr int lane_count = 16;
using Lanes = std::array<float, lane_count>;

/// Calls `step(i, lane)` for each position, a whole row of lanes at a time.
template <class Step>
[[gnu::always_inline]] inline void in_lanes(int begin, int end, Step step) {
  Index first = begin;
  for (; first + lane_count <= end; first += lane_count) {
#pragma omp simd
    for (int lane = 0; lane < lane_count; ++lane) step(first + lane, lane);
  }
  for (int lane = 0; lane < end - first; ++lane) step(first + lane, lane);
}

inline Lanes filled(float value) {
  Lanes lanes;
  lanes.fill(value);
  return lanes;
}

inline float total_of(const Lanes& lanes) { return std::reduce(lanes.begin(), lanes.end()); }

template <class Element>
double add_up(int begin, int end, Element element) {
  double total = 0;
  for (int first = begin; first < end; first += block) {
    Lanes sums{};
    in_lanes(first, std::min(first + block, end), [&](Index i, int lane) { sums[lane] += element(i); });
    total += total_of(sums);
  }
  return total;
}

inline float largest(const float* x, int begin, int end) {
  Lanes tops = filled(-INFINITY);
  in_lanes(begin, end, [&](Index i, int lane) { tops[lane] = tops[lane] > x[i] ? tops[lane] : x[i]; });
  return std::ranges::max(tops);
}

inline int part_count() { return omp_get_max_threads(); }
inline int part_start(int n, int part) { return static_cast<int>(Index{n} * part / part_count()); }

/// What `work(begin, end, part)` gives for one contiguous part of [0, n) for each thread.
template <class Work>
auto over_parts(int n, Work work) {
  std::vector<decltype(work(0, 0, 0))> results(part_count());
  std::vector<int> starts;
  for (int part = 0; part <= part_count(); ++part) starts.push_back(part_start(n, part));
#pragma omp parallel for schedule(static)
  for (std::size_t part = 0; part < results.size(); ++part) {
    results[part] = work(starts[part], starts[part + 1], static_cast<int>(part));
  }
  return results;
}

template <class Element>
float parallel_sum(int n, Element element) {
  const auto sums = over_parts(n, [=](int begin, int end, int) { return add_up(begin, end, element); });
  return static_cast<float>(std::reduce(sums.begin(), sums.end()));
}

/// Turns counts into starts, and returns their sum.
template <class T>
T to_starts(std::vector<T>& counts) {
  T total = 0;
  for (T& count : counts) total += std::exchange(count, total);
  return total;
}

Entry openmp_merge(Setup& in);
Entry openmp_sort(Setup& in);
Entry openmp_sort_pairs(Setup& in);
Entry openmp_sort_comparator(Setup& in);

}  // namespace bench
