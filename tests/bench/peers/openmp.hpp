#pragma once

// The loops that the OpenMP peer is made of.

#include <omp.h>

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

template <class Element>
double add_up(int begin, int end, Element element) {
  double total = 0;
  for (int first = begin; first < end; first += block) {
    const int last = std::min(first + block, end);
    float subtotal = 0;
#pragma omp simd simdlen(32) reduction(+ : subtotal)
    for (int i = first; i < last; ++i) subtotal += element(i);
    total += subtotal;
  }
  return total;
}

inline float largest(const float* x, int begin, int end) {
  float top = -INFINITY;
#pragma omp simd reduction(max : top)
  for (int i = begin; i < end; ++i) top = top > x[i] ? top : x[i];
  return top;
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
Entry openmp_sort_comparator(Setup& in);

}  // namespace bench
