// The workloads on keys, on all cores.

#include <hwy/contrib/sort/vqsort.h>

#include <atomic>

#include "peers/keys.hpp"
#include "peers/openmp.hpp"

namespace bench {
namespace {

struct Cores {
  explicit Cores(const Setup& /*setup*/) {}

  template <class F>
  void each(int count, F f) const {
#pragma omp parallel for schedule(static)
    for (int i = 0; i < count; ++i) f(i);
  }

  template <class F>
  void by_parts(int count, F f) const {
    each(parts, [=, this](int part) { f(part, start(count, part), start(count, part + 1), 1); });
  }

  // Each core sorts a share by vqsort, after splits around the middle of a sample.
  std::pair<std::function<void()>, const Word*> sorter(Setup& /*setup*/, Word* words, int count) const {
    return {[=, shares = parts] {
#pragma omp parallel
#pragma omp single
              sort_in_shares(words, count, shares);
            },
            words};
  }

  // So few values are just counted.
  std::pair<std::function<void()>, const std::uint16_t*> sorter(Setup& /*setup*/, std::uint16_t* words,
                                                                int count) const {
    constexpr int values = 1 << 16;
    const auto sort = [=, *this] {
      std::vector<std::vector<int>> counts(parts, std::vector<int>(values));
      by_parts(count, [&](int part, int first, int end, int) {
        for (int i = first; i < end; ++i) ++counts[part][words[i]];
      });
      std::vector<int> starts(values + 1);
      for (int value = 0; value < values; ++value) {
        starts[value + 1] = starts[value];
        for (const std::vector<int>& own : counts) starts[value + 1] += own[value];
      }
      each(values, [&](int value) { std::fill(words + starts[value], words + starts[value + 1], value); });
    };
    return {sort, words};
  }

  static bool claim(Word* cell, Word value) {
    Word empty = 0;
    return std::atomic_ref(*cell).compare_exchange_strong(empty, value, std::memory_order_relaxed);
  }
  static void add(Word* total, Word value) {
    std::atomic_ref(*total).fetch_add(value, std::memory_order_relaxed);
  }

  static constexpr int searches_together = 16;
  int parts = omp_get_max_threads();

 private:
  int start(int count, int part) const { return static_cast<int>(Index{count} * part / parts); }

  static void sort_in_shares(Word* words, int count, int shares) {
    constexpr int samples = 1023;
    if (shares == 1 || count < 64 * samples)
      return hwy::Sorter()(reinterpret_cast<std::uint64_t*>(words), count, hwy::SortAscending());
    std::nth_element(words, words + samples / 2, words + samples);
    const Word middle = words[samples / 2];
    int lower = 0;
    for (int i = 0; i < count; ++i) {
      const Word word = std::exchange(words[i], words[lower]);
      words[lower] = word;
      lower += word < middle;
    }
#pragma omp task
    sort_in_shares(words, lower, shares / 2);
    sort_in_shares(words + lower, count - lower, shares - shares / 2);
  }
};

}  // namespace

Peer with_openmp_keys(Peer peer) { return KeyPeers<Cores>::added_to(std::move(peer)); }

}  // namespace bench
