// Kernels written by hand.

#include "peers/cuda_support.hpp"
#include "peers/formulas.hpp"

namespace bench {
namespace {

constexpr int threads = 128;

// A thread for each body; the block stages the others in shared memory, a tile at a time.
__global__ void __launch_bounds__(threads) accelerate(Inputs in, float* ax, float* ay, float* az) {
  __shared__ float4 tile[threads];
  const auto body = [&](int i) {
    return i < in.bodies ? float4{in.x[i], in.y[i], in.z[i], in.w[i]} : float4{};
  };
  const int i = blockIdx.x * threads + threadIdx.x;
  const float4 self = body(i);
  float3 total{};
  for (int first = 0; first < in.bodies; first += threads) {
    tile[threadIdx.x] = body(first + threadIdx.x);
    __syncthreads();
#pragma unroll 8
    for (int j = 0; j < threads; ++j) {
      const float4 other = tile[j];
      const float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      const float factor = pull(dx, dy, dz, other.w);
      total = {total.x + dx * factor, total.y + dy * factor, total.z + dz * factor};
    }
    __syncthreads();
  }
  if (i >= in.bodies) return;
  ax[i] = total.x / in.bodies;
  ay[i] = total.y / in.bodies;
  az[i] = total.z / in.bodies;
}

__global__ void __launch_bounds__(threads) count_hits(int groups, int* total) {
  __shared__ int block_hits;
  if (threadIdx.x == 0) block_hits = 0;
  __syncthreads();
  int hits = 0;
  for (int i = blockIdx.x * threads + threadIdx.x; i < groups; i += gridDim.x * threads)
    hits += hits_of_four(i);
  atomicAdd(&block_hits, hits);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, block_hits);
}

constexpr int warp_size = 32;

// A warp for each segment, where CUB would take a whole block.
template <class Start>
__global__ void __launch_bounds__(threads)
    add_segments(const float* __restrict__ x, Start start, int count, float* out) {
  const int segment = blockIdx.x * (threads / warp_size) + threadIdx.x / warp_size;
  if (segment >= count) return;
  const int lane = threadIdx.x % warp_size, end = start(segment + 1);
  constexpr int in_flight = 4;
  float total = 0;
  for (int first = start(segment) + lane; first < end; first += in_flight * warp_size) {
    float loaded[in_flight];
#pragma unroll
    for (int j = 0; j < in_flight; ++j)
      loaded[j] = first + j * warp_size < end ? x[first + j * warp_size] : 0;
#pragma unroll
    for (int j = 0; j < in_flight; ++j) total += loaded[j];
  }
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    total += __shfl_xor_sync(~0U, total, distance);
  if (lane == 0) out[segment] = total;
}

__global__ void nothing() {}

template <class Start>
Entry segments(Setup& setup, int count, Start start) {
  auto* out = setup.array<float>(count);
  const int blocks = (count - 1) / (threads / warp_size) + 1;
  return {[=, x = setup.x, stream = stream_of(setup)] {
            add_segments<<<blocks, threads, 0, stream>>>(x, start, count, out);
            check(cudaGetLastError());
          },
          {{out, count}}};
}

Entry segments_even(Setup& setup) {
  const Index* offsets = setup.even_offsets;
  return segments(setup, setup.segments, [=] __device__(int i) { return static_cast<int>(offsets[i]); });
}

Entry rows_1000(Setup& setup) {
  constexpr int width = 1000;
  return segments(setup, setup.n / width, [] __device__(int row) { return row * width; });
}

Entry nbody(Setup& setup) {
  const Inputs in = setup;
  auto *ax = setup.array<float>(in.bodies), *ay = setup.array<float>(in.bodies);
  auto* az = setup.array<float>(in.bodies);
  return {[=, stream = stream_of(setup)] {
            accelerate<<<(in.bodies + threads - 1) / threads, threads, 0, stream>>>(in, ax, ay, az);
            check(cudaGetLastError());
          },
          {{ax, in.bodies}, {ay, in.bodies}, {az, in.bodies}}};
}

Entry pi(Setup& setup) {
  auto* hits = setup.array<int>(1);
  int device = 0, multiprocessors = 0, blocks_each = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, count_hits, threads, 0));
  return {[=, n = setup.n, stream = stream_of(setup)] {
            check(cudaMemsetAsync(hits, 0, sizeof(int), stream));
            count_hits<<<multiprocessors * blocks_each, threads, 0, stream>>>(n / 4, hits);
            check(cudaGetLastError());
          },
          {{hits, 1}}};
}

}  // namespace

Peer cuda_peer() {
  return {"CUDA", {{"segments_even", segments_even}, {"rows_1000", rows_1000}, {"nbody", nbody}, {"pi", pi}}};
}

void launch_empty_kernel(cudaStream_t stream) { nothing<<<1, 32, 0, stream>>>(); }

}  // namespace bench
