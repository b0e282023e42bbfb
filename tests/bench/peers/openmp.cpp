// Each workload as vectorised loops on all cores.

#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "peers/formulas.hpp"
#include "peers/openmp.hpp"

namespace bench {
namespace {

Entry triad(Setup& in) {
  auto* out = in.array<float>(in.n);
  return {[=, &in] { for_each(in.n, [=, x = in.x, y = in.y](int i) { out[i] = 2.5f * x[i] + y[i]; }); },
          {{out, in.n}}};
}

Entry black_scholes(Setup& in) {
  auto *call = in.array<float>(in.n), *put = in.array<float>(in.n);
  const auto price = [=, x = in.x, y = in.y, z = in.z](int i) {
    price_option(x[i], y[i], z[i], call[i], put[i]);
  };
  return {[=, &in] { for_each(in.n, price); }, {{call, in.n}, {put, in.n}}};
}

Entry sum(Setup& in) {
  auto* out = in.array<float>(1);
  return {[=, &in] { *out = parallel_sum(in.n, [x = in.x](Index i) { return x[i]; }); }, {{out, 1}}};
}

Entry stats(Setup& in) {
  auto* out = in.array<double>(4);
  const auto run = [=, n = in.n, x = in.x, y = in.y] {
    double total = 0, squares = 0;
    float low = INFINITY, high = -INFINITY;
#pragma omp parallel for reduction(+ : total, squares) reduction(min : low) reduction(max : high)
    for (int first = 0; first < n; first += block) {
      Lanes sums{}, square_sums{}, lows = filled(low), highs = filled(high);
      in_lanes(first, std::min(first + block, n), [&](Index i, int lane) {
        const float d = x[i] - y[i];
        sums[lane] += d;
        square_sums[lane] += d * d;
        lows[lane] = lows[lane] < d ? lows[lane] : d;
        highs[lane] = highs[lane] > d ? highs[lane] : d;
      });
      total += total_of(sums);
      squares += total_of(square_sums);
      low = std::ranges::min(lows);
      high = std::ranges::max(highs);
    }
    std::ranges::copy(std::initializer_list<double>{total, squares, low, high}, out);
  };
  return {run, {{out, 1}, {out + 1, 1}, {out + 2, 1}, {out + 3, 1}}};
}

Entry softmax(Setup& in) {
  auto* out = in.array<float>(in.n);
  const auto run = [=, n = in.n, x = in.x] {
    const float top =
        std::ranges::max(over_parts(n, [=](int begin, int end, int) { return largest(x, begin, end); }));
    const float total = parallel_sum(n, [=](Index i) { return out[i] = expf(x[i] - top); });
    for_each(n, [=](int i) { out[i] /= total; });
  };
  return {run, {{out, in.n}}};
}

Entry query(Setup& in) {
  auto* out = in.array<float>(1);
  const auto element = [x = in.x, y = in.y, z = in.z, w = in.w](Index i) {
    const float amount = w[i] * y[i];
    return is_wanted(x[i], y[i], z[i]) ? amount : 0.0f;
  };
  return {[=, &in] { *out = parallel_sum(in.n, element); }, {{out, 1}}};
}

Entry scan(Setup& in) {
  auto* out = in.array<float>(in.n);
  const auto run = [=, n = in.n, x = in.x] {
    auto carries = over_parts(
        n, [=](int begin, int end, int) { return add_up(begin, end, [=](Index i) { return x[i]; }); });
    to_starts(carries);
    over_parts(n, [&](int begin, int end, int part) {
      using Eight = float __attribute__((vector_size(32)));
      double carry = carries[part];
      int i = begin;
      for (; i + 8 <= end; i += 8) {
        Eight sums;
        std::memcpy(&sums, x + i, sizeof sums);
        sums += __builtin_shufflevector(sums, Eight{}, 8, 0, 1, 2, 3, 4, 5, 6);
        sums += __builtin_shufflevector(sums, Eight{}, 8, 8, 0, 1, 2, 3, 4, 5);
        sums += __builtin_shufflevector(sums, Eight{}, 8, 8, 8, 8, 0, 1, 2, 3);
        const Eight results = sums + static_cast<float>(carry);
        std::memcpy(out + i, &results, sizeof results);
        carry += sums[7];
      }
      for (; i < end; ++i) out[i] = static_cast<float>(carry += x[i]);
      return carry;
    });
  };
  return {run, {{out, in.n}}};
}

// One pass: a fall lies within a part, or runs from the peak before it to its lowest point.
Entry drawdown(Setup& in) {
  struct Part {
    float peak = -INFINITY, low = INFINITY, fall = 0;
  };
  auto* out = in.array<float>(1);
  const auto run = [=, n = in.n, x = in.x] {
    const auto parts = over_parts(n, [=](int begin, int end, int) {
      Part part;
      for (int i = begin; i < end; ++i) {
        const float peak = std::max(part.peak, x[i]);
        part = {peak, std::min(part.low, x[i]), std::max(part.fall, peak - x[i])};
      }
      return part;
    });
    Part all;
    for (const Part& part : parts) {
      all.fall = std::max({all.fall, part.fall, all.peak - part.low});
      all.peak = std::max(all.peak, part.peak);
    }
    *out = all.fall;
  };
  return {run, {{out, 1}}};
}

Entry filter(Setup& in) {
  auto* out = in.array<float>(in.n);
  auto* count = in.array<Index>(1);
  const auto run = [=, n = in.n, x = in.x, y = in.y] {
    auto starts = over_parts(n, [=](int begin, int end, int) {
      return static_cast<int>(std::count_if(x + begin, x + end, [](float value) { return value > 0.5f; }));
    });
    *count = to_starts(starts);
    over_parts(n, [&](int begin, int end, int part) {
      // Storing every element avoids a branch; ending on a kept one keeps the stores inside the part's share.
      while (end > begin && x[end - 1] <= 0.5f) --end;
      int next = starts[part];
      for (int i = begin; i < end; ++i) {
        const float value = x[i];
        out[next] = value * y[i];
        next += value > 0.5f ? 1 : 0;
      }
      return next;
    });
  };
  return {run, {{out, 0, count}}};
}

// Several copies of the counters keep one hot bin from serialising the increments.
Entry histogram(Setup& in, float scale) {
  constexpr int copies = 4;
  auto* out = in.array<int>(bins);
  const auto run = [=, n = in.n, x = in.x, y = in.y] {
    const auto parts = over_parts(n, [=](int begin, int end, int) {
      std::array<int, copies * bins> counts{};
      std::array<int, 256> slots{};
      for (int first = begin; first < end; first += slots.size()) {
        const int size = std::min<int>(slots.size(), end - first);
        for (int i = 0; i < size; ++i) {
          slots[i] = static_cast<int>(x[first + i] * y[first + i] * scale) * copies + i % copies;
        }
        for (int i = 0; i < size; ++i) ++counts[slots[i]];
      }
      return counts;
    });
    std::fill_n(out, bins, 0);
    for (const auto& counts : parts) {
      for (int slot = 0; slot < copies * bins; ++slot) out[slot / copies] += counts[slot];
    }
  };
  return {run, {{out, bins}}};
}

// Each thread finishes the runs that start in its part.
Entry reduce_by_key(Setup& in) {
  auto* keys = in.array<int>(in.n);
  auto* sums = in.array<float>(in.n);
  auto* count = in.array<Index>(1);
  const auto run = [=, n = in.n, x = in.x, y = in.y, runs = in.runs] {
    auto starts = over_parts(n, [=](int begin, int end, int) {
      int heads = begin == 0 && end > 0 ? 1 : 0;
      for (int i = std::max(begin, 1); i < end; ++i) heads += runs[i] != runs[i - 1] ? 1 : 0;
      return heads;
    });
    *count = to_starts(starts);
    over_parts(n, [&](int i, int end, int part) {
      while (i > 0 && i < end && runs[i] == runs[i - 1]) ++i;
      for (int next = starts[part]; i < end; ++next) {
        const int key = runs[i];
        float total = 0;
        for (; i < n && runs[i] == key; ++i) total += x[i] * y[i];
        keys[next] = key;
        sums[next] = total;
      }
      return i;
    });
  };
  return {run, {{keys, 0, count}, {sums, 0, count}}};
}

// Short segments are added one element at a time, and a very long one by all threads.
template <class Start>
Entry segments(Setup& in, int count, Start start) {
  constexpr int short_limit = 16, long_limit = 1 << 20;
  auto* out = in.array<float>(count);
  const auto run = [=, x = in.x] {
    const auto postponed = over_parts(count, [=](int first, int last, int) {
      std::vector<int> long_ones;
      for (int i = first; i < last; ++i) {
        const int begin = start(i), end = start(i + 1);
        if (end - begin < short_limit) {
          out[i] = std::accumulate(x + begin, x + end, 0.0f);
        } else if (end - begin < long_limit) {
          out[i] = static_cast<float>(add_up(begin, end, [=](Index j) { return x[j]; }));
        } else {
          long_ones.push_back(i);
        }
      }
      return long_ones;
    });
    for (const auto& long_ones : postponed) {
      for (const int i : long_ones) {
        out[i] = parallel_sum(start(i + 1) - start(i), [row = x + start(i)](Index j) { return row[j]; });
      }
    }
  };
  return {run, {{out, count}}};
}

Entry by_offsets(Setup& in, const Index* offsets) {
  return segments(in, in.segments, [=](int i) { return static_cast<int>(offsets[i]); });
}

Entry rows(Setup& in, int wanted_width) {
  const int width = std::min(wanted_width, in.n);
  return segments(in, in.n / width, [=](int i) { return i * width; });
}

Entry nbody(Setup& in) {
  const int n = in.bodies;
  auto *ax = in.array<float>(n), *ay = in.array<float>(n), *az = in.array<float>(n);
  const auto run = [=, x = in.x, y = in.y, z = in.z, mass = in.w] {
#pragma omp parallel for schedule(static)
    for (int i = 0; i < n; ++i) {
      const float px = x[i], py = y[i], pz = z[i];
      Lanes sx{}, sy{}, sz{};
      in_lanes(0, n, [&](Index j, int lane) {
        const float dx = x[j] - px, dy = y[j] - py, dz = z[j] - pz, factor = pull(dx, dy, dz, mass[j]);
        sx[lane] += dx * factor;
        sy[lane] += dy * factor;
        sz[lane] += dz * factor;
      });
      ax[i] = total_of(sx) / static_cast<float>(n);
      ay[i] = total_of(sy) / static_cast<float>(n);
      az[i] = total_of(sz) / static_cast<float>(n);
    }
  };
  return {run, {{ax, n}, {ay, n}, {az, n}}};
}

Entry pi(Setup& in) {
  auto* out = in.array<int>(1);
  const auto run = [=, groups = in.n / 4] {
    const auto parts = over_parts(groups, [](int begin, int end, int) {
      int hits = 0;
      for (int i = begin; i < end; ++i) hits += hits_of_four(i);
      return hits;
    });
    *out = std::reduce(parts.begin(), parts.end());
  };
  return {run, {{out, 1}}};
}

}  // namespace

Peer openmp_peer() {
  constexpr double spin_seconds = 0.05;
  return {"OpenMP",
          {{"triad", triad},
           {"black_scholes", black_scholes},
           {"sum", sum},
           {"stats", stats},
           {"softmax", softmax},
           {"query", query},
           {"scan", scan},
           {"drawdown", drawdown},
           {"filter", filter},
           {"histogram", [](Setup& in) { return histogram(in, even_scale); }},
           {"histogram_hot", [](Setup& in) { return histogram(in, hot_scale); }},
           {"reduce_by_key", reduce_by_key},
           {"segments_even", [](Setup& in) { return by_offsets(in, in.even_offsets); }},
           {"segments_skewed", [](Setup& in) { return by_offsets(in, in.skewed_offsets); }},
           {"rows_3", [](Setup& in) { return rows(in, 3); }},
           {"rows_1000", [](Setup& in) { return rows(in, 1000); }},
           {"rows_10m", [](Setup& in) { return rows(in, 10'000'000); }},
           {"sort", openmp_sort},
           {"sort_pairs", openmp_sort_pairs},
           {"sort_comparator", openmp_sort_comparator},
           {"merge", openmp_merge},
           {"nbody", nbody},
           {"pi", pi}},
          spin_seconds};
}

}  // namespace bench
