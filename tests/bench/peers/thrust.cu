// Each workload as a chain of Thrust calls, a call for each step, with no waits or allocations that Thrust
// lets its user avoid.

#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/merge.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <cuda/functional>

#include "peers/cuda_support.hpp"
#include "peers/formulas.hpp"

namespace bench {
namespace {

using namespace thrust::placeholders;
using Times = cuda::std::multiplies<float>;
using Minus = cuda::std::minus<float>;

// Keeps Thrust's temporary memory from one run to the next.
class ScratchCache {
 public:
  using value_type = char;
  explicit ScratchCache(Setup& setup) : setup_(setup) {}

  char* allocate(std::ptrdiff_t bytes) {
    const auto found = idle_.find(bytes);
    char* memory = found == idle_.end() ? setup_.array<char>(bytes) : idle_.extract(found).mapped();
    sizes_[memory] = bytes;
    return memory;
  }
  void deallocate(char* memory, std::size_t) { idle_.emplace(sizes_[memory], memory); }

 private:
  Setup& setup_;
  std::multimap<std::size_t, char*> idle_;
  std::map<char*, std::size_t> sizes_;
};

// `steps(policy)` as a run.
template <class Steps>
std::function<void()> chain(Setup& setup, Steps steps) {
  return [steps, cache = std::make_shared<ScratchCache>(setup), stream = stream_of(setup)] {
    steps(thrust::cuda::par_nosync(*cache).on(stream));
  };
}

// Thrust returns single values to the host, so that is where these results stay.
template <class T>
std::shared_ptr<T> on_host() {
  return std::make_shared<T>();
}

template <class Policy>
float largest(Policy policy, const float* x, int n) {
  return thrust::reduce(policy, x, x + n, -INFINITY, cuda::maximum<>{});
}

Entry triad(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float>(in.n);
  return {chain(setup,
                [=](auto policy) {
                  thrust::transform(policy, in.x, in.x + in.n, out, 2.5f * _1);
                  thrust::transform(policy, out, out + in.n, in.y, out, _1 + _2);
                }),
          {{out, in.n}}};
}

// One functor, since nobody would spell this formula as twenty calls.
Entry black_scholes(Setup& setup) {
  const Inputs in = setup;
  auto *call = setup.array<float>(in.n), *put = setup.array<float>(in.n);
  const auto f = [=] __device__(int i) { price_option(in.x[i], in.y[i], in.z[i], call[i], put[i]); };
  return {
      chain(setup, [=](auto policy) { thrust::for_each_n(policy, thrust::counting_iterator(0), in.n, f); }),
      {{call, in.n}, {put, in.n}}};
}

Entry sum(Setup& setup) {
  const Inputs in = setup;
  const auto out = on_host<float>();
  return {chain(setup, [=](auto policy) { *out = thrust::reduce(policy, in.x, in.x + in.n); }),
          {{out.get(), 1}}};
}

Entry stats(Setup& setup) {
  const Inputs in = setup;
  auto *d = setup.array<float>(in.n), *squares = setup.array<float>(in.n);
  const auto out = on_host<float4>();
  return {chain(setup,
                [=](auto policy) {
                  thrust::transform(policy, in.x, in.x + in.n, in.y, d, Minus{});
                  thrust::transform(policy, d, d + in.n, squares, _1 * _1);
                  *out = {thrust::reduce(policy, d, d + in.n),
                          thrust::reduce(policy, squares, squares + in.n),
                          thrust::reduce(policy, d, d + in.n, INFINITY, cuda::minimum<>{}),
                          largest(policy, d, in.n)};
                }),
          {{&out->x, 1}, {&out->y, 1}, {&out->z, 1}, {&out->w, 1}}};
}

struct Weight {
  float top;
  __device__ float operator()(float x) const { return expf(x - top); }
};

Entry softmax(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float>(in.n);
  return {chain(setup,
                [=](auto policy) {
                  thrust::transform(policy, in.x, in.x + in.n, out, Weight{largest(policy, in.x, in.n)});
                  thrust::transform(policy, out, out + in.n, out,
                                    _1 / thrust::reduce(policy, out, out + in.n));
                }),
          {{out, in.n}}};
}

Entry query(Setup& setup) {
  const Inputs in = setup;
  auto *amounts = setup.array<float>(in.n), *kept = setup.array<float>(in.n);
  auto* mask = setup.array<bool>(in.n);
  const auto out = on_host<float>();
  return {chain(setup,
                [=](auto policy) {
                  thrust::transform(policy, in.w, in.w + in.n, in.y, amounts, Times{});
                  thrust::transform(policy, in.x, in.x + in.n, in.y, mask, _1 < 0.5f && _2 > 0.2f);
                  thrust::transform(policy, mask, mask + in.n, in.z, mask, _1 && _2 < 0.7f);
                  auto* end =
                      thrust::copy_if(policy, amounts, amounts + in.n, mask, kept, cuda::std::identity{});
                  *out = thrust::reduce(policy, kept, end);
                }),
          {{out.get(), 1}}};
}

Entry scan(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float>(in.n);
  return {chain(setup, [=](auto policy) { thrust::inclusive_scan(policy, in.x, in.x + in.n, out); }),
          {{out, in.n}}};
}

Entry drawdown(Setup& setup) {
  const Inputs in = setup;
  auto* peaks = setup.array<float>(in.n);
  const auto out = on_host<float>();
  return {chain(setup,
                [=](auto policy) {
                  thrust::inclusive_scan(policy, in.x, in.x + in.n, peaks, cuda::maximum<>{});
                  thrust::transform(policy, peaks, peaks + in.n, in.x, peaks, Minus{});
                  *out = largest(policy, peaks, in.n);
                }),
          {{out.get(), 1}}};
}

Entry filter(Setup& setup) {
  const Inputs in = setup;
  auto *products = setup.array<float>(in.n), *out = setup.array<float>(in.n);
  const auto count = on_host<Index>();
  return {chain(setup,
                [=](auto policy) {
                  thrust::transform(policy, in.x, in.x + in.n, in.y, products, Times{});
                  *count = thrust::copy_if(policy, products, products + in.n, in.x, out, _1 > 0.5f) - out;
                }),
          {{out, 0, count.get()}}};
}

struct Bin {
  float scale;
  __device__ std::uint8_t operator()(float x, float y) const { return static_cast<int>(x * y * scale); }
};

// Thrust has no histogram: its way is to sort and search.
Entry histogram(Setup& setup, float scale) {
  const Inputs in = setup;
  auto* samples = setup.array<std::uint8_t>(in.n);
  auto *ends = setup.array<int>(bins), *out = setup.array<int>(bins);
  return {chain(setup,
                [=](auto policy) {
                  const thrust::counting_iterator bin(0);
                  thrust::transform(policy, in.x, in.x + in.n, in.y, samples, Bin{scale});
                  thrust::sort(policy, samples, samples + in.n);
                  thrust::upper_bound(policy, samples, samples + in.n, bin, bin + bins, ends);
                  thrust::adjacent_difference(policy, ends, ends + bins, out);
                }),
          {{out, bins}}};
}

Entry reduce_by_key(Setup& setup) {
  const Inputs in = setup;
  auto *products = setup.array<float>(in.n), *sums = setup.array<float>(in.n);
  auto* keys = setup.array<int>(in.n);
  const auto count = on_host<Index>();
  return {chain(setup,
                [=](auto policy) {
                  thrust::transform(policy, in.x, in.x + in.n, in.y, products, Times{});
                  *count =
                      thrust::reduce_by_key(policy, in.runs, in.runs + in.n, products, keys, sums).first -
                      keys;
                }),
          {{keys, 0, count.get()}, {sums, 0, count.get()}}};
}

struct RowOf {
  int width;
  __host__ __device__ int operator()(int i) const { return i / width; }
};

Entry rows(Setup& setup, int wanted_width) {
  const Inputs in = setup;
  const int width = std::min(wanted_width, in.n), count = in.n / width;
  auto* out = setup.array<float>(count);
  const auto row = thrust::make_transform_iterator(thrust::counting_iterator(0), RowOf{width});
  return {chain(setup,
                [=](auto policy) {
                  thrust::reduce_by_key(policy, row, row + count * width, in.x,
                                        thrust::make_discard_iterator(), out);
                }),
          {{out, count}}};
}

template <class Less>
Entry sort(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<std::uint32_t>(in.n);
  return {chain(setup,
                [=](auto policy) {
                  thrust::copy_n(policy, in.bits, in.n, out);
                  thrust::stable_sort(policy, out, out + in.n, Less{});
                }),
          {{out, in.n}}};
}

Entry sort_pairs(Setup& setup) {
  const Inputs in = setup;
  auto* keys = setup.array<int>(in.n);
  auto* values = setup.array<float>(in.n);
  return {chain(setup,
                [=](auto policy) {
                  thrust::copy_n(policy, in.small, in.n, keys);
                  thrust::copy_n(policy, in.x, in.n, values);
                  thrust::stable_sort_by_key(policy, keys, keys + in.n, values);
                }),
          {{keys, in.n}, {values, in.n}}};
}

Entry merge(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<std::uint32_t>(in.n);
  return {chain(setup,
                [=](auto policy) {
                  thrust::merge(policy, in.left, in.left + in.n / 2, in.right, in.right + in.n / 2, out);
                }),
          {{out, in.n}}};
}

}  // namespace

Peer thrust_peer() {
  return {"Thrust",
          {{"triad", triad},
           {"black_scholes", black_scholes},
           {"sum", sum},
           {"stats", stats},
           {"softmax", softmax},
           {"query", query},
           {"scan", scan},
           {"drawdown", drawdown},
           {"filter", filter},
           {"histogram", [](Setup& setup) { return histogram(setup, even_scale); }},
           {"histogram_hot", [](Setup& setup) { return histogram(setup, hot_scale); }},
           {"reduce_by_key", reduce_by_key},
           {"rows_3", [](Setup& setup) { return rows(setup, 3); }},
           {"rows_1000", [](Setup& setup) { return rows(setup, 1000); }},
           {"rows_10m", [](Setup& setup) { return rows(setup, 10'000'000); }},
           {"sort", sort<cuda::std::less<std::uint32_t>>},
           {"sort_pairs", sort_pairs},
           {"sort_comparator", sort<ByComparedBits>},
           {"merge", merge}}};
}

}  // namespace bench
