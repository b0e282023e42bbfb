// The matrices' workloads as plain kernels written by hand, and CUB's segmented sort. A row is read again
// from the cache for each of its phases.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_segmented_sort.cuh>

#include "peers/cuda_support.hpp"
#include "peers/formulas.hpp"

namespace bench {
namespace {

constexpr int threads = 256, warp_size = 32;

struct Sizes {
  int rows, width;
};

int blocks_for(Index count) { return static_cast<int>((count + threads - 1) / threads); }

/// The threads of one row: one, a warp, or the block. Each gets the fold of all their values.
template <int Team, class Combine>
__device__ float fold(float value, Combine combine) {
  for (int distance = 1; distance < min(Team, warp_size); distance *= 2)
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  if constexpr (Team > warp_size) {
    __shared__ float of_warp[Team / warp_size];
    __syncthreads();
    if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < Team / warp_size; ++warp) value = combine(value, of_warp[warp]);
  }
  return value;
}

template <int Team>
__global__ void __launch_bounds__(threads)
    along_rows(Task task, Sizes m, const float* __restrict__ x, const float* __restrict__ gain, float* out,
               Index* places) {
  const Index row = (Index{blockIdx.x} * threads + threadIdx.x) / Team;
  if (row >= m.rows) return;
  x += row * m.width;
  const auto each = [&](auto body) {
#pragma unroll 4
    for (int j = threadIdx.x % Team; j < m.width; j += Team) body(j);
  };
  const auto total = [&](float start, auto element, auto combine) {
    each([&](int j) { start = combine(start, element(j)); });
    return fold<Team>(start, combine);
  };
  const auto add = [](float a, float b) { return a + b; };
  const auto larger = [](float a, float b) { return fmaxf(a, b); };
  if (task == Task::LayerNorm) {
    const float mean = total(
                           0, [&](int j) { return x[j]; }, add) /
                       m.width;
    const float scale = rsqrtf(total(
                                   0, [&](int j) { return (x[j] - mean) * (x[j] - mean); }, add) /
                                   m.width +
                               norm_epsilon);
    return each([&](int j) { out[row * m.width + j] = (x[j] - mean) * scale * gain[j]; });
  }
  const float top = total(
      -INFINITY, [&](int j) { return x[j]; }, larger);
  if (task == Task::RowArgmax) {
    const float first = -total(
        -INFINITY, [&](int j) { return x[j] == top ? -float(j) : -INFINITY; }, larger);
    if (threadIdx.x % Team == 0) places[row] = Index(first);
    return;
  }
  const float scale = 1 / total(
                              0, [&](int j) { return expf(x[j] - top); }, add);
  each([&](int j) { out[row * m.width + j] = expf(x[j] - top) * scale; });
}

/// `body(position, row, column)` for each element.
template <class Body>
__global__ void __launch_bounds__(threads) each_element(Sizes m, Body body) {
#pragma unroll
  for (unsigned k = 0; k < 4; ++k) {
    const unsigned i = (blockIdx.x * 4 + k) * threads + threadIdx.x;
    if (i < unsigned(m.rows * m.width)) body(int(i), int(i / m.width), int(i % m.width));
  }
}

constexpr int rows_together = 256;

/// Adds `element(value, column)` to the sum of each column.
template <class Element>
__global__ void __launch_bounds__(threads)
    add_columns(Sizes m, const float* __restrict__ x, Element element, double* sums) {
  const int thread = blockIdx.x * threads + threadIdx.x, column = thread % m.width,
            first = thread / m.width * rows_together;
  if (first >= m.rows) return;
  float sum = 0;
#pragma unroll 8
  for (int row = first; row < min(first + rows_together, m.rows); ++row)
    sum += element(x[Index{row} * m.width + column], column);
  atomicAdd(sums + column, double(sum));
}

__global__ void __launch_bounds__(threads) transpose_tiles(Sizes m, const float* __restrict__ x, float* out) {
  __shared__ float tile[warp_size][warp_size + 1];
  const int row = blockIdx.y * warp_size, column = blockIdx.x * warp_size, lane = threadIdx.x % warp_size;
  for (int k = threadIdx.x / warp_size; k < warp_size; k += threads / warp_size) {
    if (row + k < m.rows && column + lane < m.width)
      tile[k][lane] = x[Index{row + k} * m.width + column + lane];
  }
  __syncthreads();
  for (int k = threadIdx.x / warp_size; k < warp_size; k += threads / warp_size) {
    if (column + k < m.width && row + lane < m.rows)
      out[Index{column + k} * m.rows + row + lane] = tile[lane][k];
  }
}

/// The launches of each task.
struct Launcher {
  Task task;
  Sizes m;
  const float *x, *y;
  float* out;
  Index* places;
  double* sums;  ///< Two for each column.
  cudaStream_t stream;

  template <class Body>
  void for_elements(Body body) const {
    each_element<<<blocks_for((m.rows * m.width + 3) / 4), threads, 0, stream>>>(m, body);
  }
  template <class Element>
  void for_columns(Element element, double* totals) const {
    check(cudaMemsetAsync(totals, 0, m.width * sizeof(double), stream));
    add_columns<<<blocks_for(Index{m.rows / rows_together + 1} * m.width), threads, 0, stream>>>(
        m, x, element, totals);
  }
  template <int Team>
  void for_rows() const {
    along_rows<Team><<<blocks_for(Index{m.rows} * Team), threads, 0, stream>>>(task, m, x, y, out, places);
  }

  void columns() const {
    const Launcher own = *this;
    for_columns([] __device__(float value, int) { return value; }, sums);
    if (task == Task::ColumnSums) return;
    const float share = 1.0f / m.rows;
    for_columns(
        [=] __device__(float value, int j) {
          const float deviation = value - float(own.sums[j]) * share;
          return deviation * deviation;
        },
        sums + m.width);
    for_elements([=] __device__(int i, int, int j) {
      own.out[i] = (__ldg(own.x + i) - float(__ldg(own.sums + j)) * share) *
                   rsqrtf(float(__ldg(own.sums + own.m.width + j)) * share + norm_epsilon);
    });
  }

  void run() const {
    const Launcher own = *this;
    if (task == Task::Bias) {
      for_elements([=] __device__(int i, int, int j) { own.out[i] = __ldg(own.x + i) + __ldg(own.y + j); });
    } else if (task == Task::Stencil) {
      for_elements([=] __device__(int i, int row, int j) {
        const auto at = [&](int offset) { return __ldg(own.x + i + offset); };
        const bool inside = row > 0 && row < own.m.rows - 1 && j > 0 && j < own.m.width - 1;
        own.out[i] = inside ? (at(-own.m.width) + at(own.m.width) + at(-1) + at(1)) * 0.25f : at(0);
      });
    } else if (task == Task::Transpose) {
      transpose_tiles<<<dim3((m.width + warp_size - 1) / warp_size, (m.rows + warp_size - 1) / warp_size),
                        threads, 0, stream>>>(m, x, out);
    } else if (task == Task::ColumnSums || task == Task::Standardise) {
      columns();
    } else {
      m.width <= 16 ? for_rows<1>() : m.width <= 1024 ? for_rows<warp_size>() : for_rows<threads>();
    }
    check(cudaGetLastError());
  }
};

struct RowStart {
  int width;
  __host__ __device__ int operator()(int row) const { return row * width; }
};

Entry sort_rows(Setup& in, const Matrix& m, float* out) {
  const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), RowStart{m.width});
  const auto sort = [=, x = in.x, stream = stream_of(in)](void* scratch, std::size_t& bytes) {
    check(cub::DeviceSegmentedSort::SortKeys(scratch, bytes, x, out, m.count(), m.rows, starts, starts + 1,
                                             stream));
  };
  std::size_t bytes = 0;
  sort(nullptr, bytes);
  return {[=, scratch = in.array<char>(bytes)]() mutable { sort(scratch, bytes); }, {{out, m.count()}}};
}

}  // namespace

Entry cuda_matrix(Setup& in, const Matrix& m) {
  auto* out = in.array<float>(m.count());
  if (m.task == Task::RowSort) return sort_rows(in, m, out);
  const Launcher launcher{m.task,
                          {m.rows, m.width},
                          in.x,
                          in.y,
                          out,
                          in.array<Index>(m.rows),
                          in.array<double>(2 * m.width),
                          stream_of(in)};
  const Column result = m.task == Task::RowArgmax    ? Column(launcher.places, m.rows)
                        : m.task == Task::ColumnSums ? Column(launcher.sums, m.width)
                                                     : Column(out, m.count());
  return {[=] { launcher.run(); }, {result}};
}

}  // namespace bench
