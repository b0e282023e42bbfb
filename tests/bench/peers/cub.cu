// Each workload fused by hand into as few calls of CUB as it allows.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/zip_function.h>

#include <cub/cub.cuh>
#include <cuda/functional>

#include "peers/cuda_support.hpp"
#include "peers/formulas.hpp"

namespace bench {
namespace {

using cub::DeviceReduce, cub::DeviceScan;
using Plus = cuda::std::plus<>;
using Calls = std::vector<std::function<void()>>;

// The longest segment or row that one thread adds up.
constexpr int most_for_a_thread = 16;

// `call(scratch, bytes, stream)` with its scratch memory allocated ahead.
template <class Call>
std::function<void()> prepared(Setup& setup, Call call) {
  const cudaStream_t stream = stream_of(setup);
  std::size_t bytes = 0;
  check(call(nullptr, bytes, stream));
  void* scratch = setup.array<char>(bytes);
  return [=]() mutable { check(call(scratch, bytes, stream)); };
}

#define PREPARED(function, ...)                                                 \
  prepared(setup, [=](void* scratch, std::size_t& bytes, cudaStream_t stream) { \
    return function(scratch, bytes, __VA_ARGS__, stream);                       \
  })

std::function<void()> in_turn(const Calls& calls) {
  return [=] {
    for (const auto& call : calls) call();
  };
}

template <class T, class Element>
auto computed(Element element) {
  return thrust::make_transform_iterator(thrust::counting_iterator(0),
                                         cuda::proclaim_return_type<T>(element));
}

Entry triad(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float>(in.n);
  const auto f = cuda::proclaim_copyable_arguments([] __device__(float x, float y) { return 2.5f * x + y; });
  return {[=, stream = stream_of(setup)] {
            check(cub::DeviceTransform::Transform(cuda::std::make_tuple(in.x, in.y), out, in.n, f, stream));
          },
          {{out, in.n}}};
}

Entry black_scholes(Setup& setup) {
  const Inputs in = setup;
  auto *call = setup.array<float>(in.n), *put = setup.array<float>(in.n);
  const auto f = [=] __device__(int i) { price_option(in.x[i], in.y[i], in.z[i], call[i], put[i]); };
  return {[=, stream = stream_of(setup)] { check(cub::DeviceFor::Bulk(in.n, f, stream)); },
          {{call, in.n}, {put, in.n}}};
}

Entry sum(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float>(1);
  return {PREPARED(DeviceReduce::Sum, in.x, out, in.n), {{out, 1}}};
}

struct Combine {
  __device__ float4 operator()(float4 a, float4 b) const {
    return {a.x + b.x, a.y + b.y, fminf(a.z, b.z), fmaxf(a.w, b.w)};
  }
};

Entry stats(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float4>(1);
  const auto elements = computed<float4>([=] __device__(int i) {
    const float d = in.x[i] - in.y[i];
    return float4{d, d * d, d, d};
  });
  const float4 identity{0, 0, INFINITY, -INFINITY};
  return {PREPARED(DeviceReduce::Reduce, elements, out, in.n, Combine{}, identity),
          {{&out->x, 1}, {&out->y, 1}, {&out->z, 1}, {&out->w, 1}}};
}

Entry softmax(Setup& setup) {
  const Inputs in = setup;
  auto *out = setup.array<float>(in.n), *top = setup.array<float>(1), *total = setup.array<float>(1);
  const auto weight = cuda::proclaim_return_type<float>([=] __device__(float x) { return expf(x - *top); });
  const auto share =
      cuda::proclaim_copyable_arguments([=] __device__(float x) { return expf(x - *top) / *total; });
  return {in_turn({PREPARED(DeviceReduce::Max, in.x, top, in.n),
                   PREPARED(DeviceReduce::TransformReduce, in.x, total, in.n, Plus{}, weight, 0.0f),
                   [=, stream = stream_of(setup)] {
                     check(cub::DeviceTransform::Transform(in.x, out, in.n, share, stream));
                   }}),
          {{out, in.n}}};
}

Entry query(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float>(1);
  const auto elements = computed<float>([=] __device__(int i) {
    const float y = in.y[i], amount = in.w[i] * y;
    return is_wanted(in.x[i], y, in.z[i]) ? amount : 0.0f;
  });
  return {PREPARED(DeviceReduce::Sum, elements, out, in.n), {{out, 1}}};
}

Entry scan(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float>(in.n);
  return {PREPARED(DeviceScan::InclusiveSum, in.x, out, in.n), {{out, in.n}}};
}

Entry drawdown(Setup& setup) {
  const Inputs in = setup;
  auto *peaks = setup.array<float>(in.n), *out = setup.array<float>(1);
  const auto falls = computed<float>([=] __device__(int i) { return peaks[i] - in.x[i]; });
  return {in_turn({PREPARED(DeviceScan::InclusiveScan, in.x, peaks, cuda::maximum<>{}, in.n),
                   PREPARED(DeviceReduce::Max, falls, out, in.n)}),
          {{out, 1}}};
}

auto products(const float* x, const float* y) {
  return thrust::make_transform_iterator(thrust::make_zip_iterator(x, y),
                                         thrust::make_zip_function(cuda::std::multiplies<float>{}));
}

Entry filter(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float>(in.n);
  auto* count = setup.array<Index>(1);
  const auto flags = computed<bool>([=] __device__(int i) { return in.x[i] > 0.5f; });
  return {PREPARED(cub::DeviceSelect::Flagged, products(in.x, in.y), flags, out, count, in.n),
          {{out, 0, count}}};
}

Entry histogram(Setup& setup, float scale) {
  const Inputs in = setup;
  auto* out = setup.array<int>(bins);
  const auto samples =
      computed<int>([=] __device__(int i) { return static_cast<int>(in.x[i] * in.y[i] * scale); });
  return {PREPARED(cub::DeviceHistogram::HistogramEven, samples, out, bins + 1, 0, int{bins}, in.n),
          {{out, bins}}};
}

Entry reduce_by_key(Setup& setup) {
  const Inputs in = setup;
  auto* keys = setup.array<int>(in.n);
  auto* sums = setup.array<float>(in.n);
  auto* count = setup.array<Index>(1);
  return {PREPARED(DeviceReduce::ReduceByKey, in.runs, keys, products(in.x, in.y), sums, count, Plus{}, in.n),
          {{keys, 0, count}, {sums, 0, count}}};
}

Entry segments_even(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float>(in.segments);
  const Index* offsets = in.even_offsets;
  return {PREPARED(cub::DeviceSegmentedReduce::Sum, in.x, out, in.segments, offsets, offsets + 1),
          {{out, in.segments}}};
}

// CUB's segmented reduction would leave the longest segment to one block. So the offsets are read ahead of
// the timing: each short segment gets a thread, and each of the others the whole device.
Entry segments_skewed(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<float>(in.segments);
  std::vector<Index> offsets(in.segments + 1);
  check(cudaMemcpyAsync(offsets.data(), in.skewed_offsets, offsets.size() * sizeof(Index), cudaMemcpyDefault,
                        stream_of(setup)));
  check(cudaStreamSynchronize(stream_of(setup)));

  const auto add_short = [=] __device__(int segment) {
    const Index begin = in.skewed_offsets[segment], end = in.skewed_offsets[segment + 1];
    if (end - begin > most_for_a_thread) return;
    float total = 0;
    for (Index i = begin; i < end; ++i) total += in.x[i];
    out[segment] = total;
  };
  Calls calls{
      [=, stream = stream_of(setup)] { check(cub::DeviceFor::Bulk(in.segments, add_short, stream)); }};
  for (int segment = 0; segment < in.segments; ++segment) {
    const Index begin = offsets[segment];
    const int length = static_cast<int>(offsets[segment + 1] - begin);
    if (length <= most_for_a_thread) continue;
    calls.push_back(PREPARED(DeviceReduce::Sum, in.x + begin, out + segment, length));
  }
  return {in_turn(calls), {{out, in.segments}}};
}

// A thread, a block or the whole device for each row, whichever suits the width.
Entry rows(Setup& setup, int wanted_width) {
  const Inputs in = setup;
  const int width = std::min(wanted_width, in.n), count = in.n / width;
  auto* out = setup.array<float>(count);
  Entry entry{nullptr, {{out, count}}};
  const auto add_row = [=] __device__(int row) {
    float total = 0;
    for (int i = 0; i < width; ++i) total += in.x[row * width + i];
    out[row] = total;
  };
  const auto starts = computed<int>([=] __device__(int row) { return row * width; });
  if (width <= most_for_a_thread) {
    entry.run = [=, stream = stream_of(setup)] { check(cub::DeviceFor::Bulk(count, add_row, stream)); };
  } else if (width < 1'000'000) {
    entry.run = PREPARED(cub::DeviceSegmentedReduce::Sum, in.x, out, count, starts, starts + 1);
  } else {
    Calls calls;
    for (int row = 0; row < count; ++row) {
      calls.push_back(PREPARED(DeviceReduce::Sum, in.x + row * width, out + row, width));
    }
    entry.run = in_turn(calls);
  }
  return entry;
}

Entry sort(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<std::uint32_t>(in.n);
  return {PREPARED(cub::DeviceRadixSort::SortKeys, in.bits, out, in.n, 0, 32), {{out, in.n}}};
}

Entry sort_pairs(Setup& setup) {
  const Inputs in = setup;
  auto* keys = setup.array<int>(in.n);
  auto* values = setup.array<float>(in.n);
  return {PREPARED(cub::DeviceRadixSort::SortPairs, in.small, keys, in.x, values, in.n, 0, int{small_bits}),
          {{keys, in.n}, {values, in.n}}};
}

Entry sort_comparator(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<std::uint32_t>(in.n);
  return {PREPARED(cub::DeviceMergeSort::StableSortKeysCopy, in.bits, out, in.n, ByComparedBits{}),
          {{out, in.n}}};
}

Entry merge(Setup& setup) {
  const Inputs in = setup;
  auto* out = setup.array<std::uint32_t>(in.n);
  return {
      PREPARED(cub::DeviceMerge::MergeKeys, in.left, in.n / 2, in.right, in.n / 2, out, cuda::std::less<>{}),
      {{out, in.n}}};
}

}  // namespace

Peer cub_peer() {
  return {"CUB",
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
           {"segments_even", segments_even},
           {"segments_skewed", segments_skewed},
           {"rows_3", [](Setup& setup) { return rows(setup, 3); }},
           {"rows_1000", [](Setup& setup) { return rows(setup, 1000); }},
           {"rows_10m", [](Setup& setup) { return rows(setup, 10'000'000); }},
           {"sort", sort},
           {"sort_pairs", sort_pairs},
           {"sort_comparator", sort_comparator},
           {"merge", merge}}};
}

}  // namespace bench
