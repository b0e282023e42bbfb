// Sorts on all cores that make use of what is known of the keys.

#include "peers/formulas.hpp"
#include "peers/openmp.hpp"
#include "peers/vqsort.hpp"

namespace bench {
namespace {

// How far ahead of a bucket's end its memory is fetched: the processor cannot follow so many streams itself.
constexpr int lookahead = 4;

// A stable counting sort that calls `move(from, to)` for each element. Returns where each bucket starts.
template <int Buckets, class BucketOf, class Move>
std::vector<int> distribute(int n, BucketOf bucket_of, Move move) {
  auto cursors = over_parts(n, [=](int begin, int end, int) {
    std::array<int, Buckets> counts{};
    for (int i = begin; i < end; ++i) ++counts[bucket_of(i)];
    return counts;
  });
  std::vector<int> starts{0};
  for (int bucket = 0; bucket < Buckets; ++bucket) {
    int next = starts.back();
    for (auto& part : cursors) next += std::exchange(part[bucket], next);
    starts.push_back(next);
  }
  over_parts(n, [&](int begin, int end, int part) {
    auto next = cursors[part];
    for (int i = begin; i < end; ++i) move(i, next[bucket_of(i)]++);
    return end;
  });
  return starts;
}

template <class T>
void put(T* out, int position, T value) {
  __builtin_prefetch(out + position + lookahead, 1);
  out[position] = value;
}

}  // namespace

// The leading bits part the keys into buckets that fit the cache, and vqsort finishes each.
Entry openmp_sort(Setup& in) {
  constexpr int leading_bits = 8, buckets = 1 << leading_bits;
  auto* out = in.array<std::uint32_t>(in.n + lookahead);
  const auto run = [=, n = in.n, bits = in.bits] {
    const std::vector<int> starts = distribute<buckets>(
        n, [=](int i) { return bits[i] >> (32 - leading_bits); },
        [=](int from, int to) { put(out, to, bits[from]); });
    [[maybe_unused]] const FastTargets targets;
#pragma omp parallel
    {
      const hwy::Sorter sorter;
#pragma omp for schedule(dynamic)
      for (int i = 0; i < buckets; ++i)
        sorter(out + starts[i], starts[i + 1] - starts[i], hwy::SortAscending());
    }
  };
  return {run, {{out, in.n}}};
}

// One pass moves the values, and the counts alone give the keys.
Entry openmp_sort_pairs(Setup& in) {
  constexpr int buckets = 1 << small_bits;
  auto* keys = in.array<int>(in.n);
  auto* values = in.array<float>(in.n + lookahead);
  const auto run = [=, n = in.n, small = in.small, x = in.x] {
    const std::vector<int> starts = distribute<buckets>(
        n, [=](int i) { return small[i]; }, [=](int from, int to) { put(values, to, x[from]); });
#pragma omp parallel for schedule(static)
    for (int key = 0; key < buckets; ++key) std::fill(keys + starts[key], keys + starts[key + 1], key);
  };
  return {run, {{keys, in.n}, {values, in.n}}};
}

}  // namespace bench
