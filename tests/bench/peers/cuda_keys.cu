// The workloads on keys, as plain kernels and CUB's sort.

#include <cub/device/device_radix_sort.cuh>

#include "peers/cuda_support.hpp"
#include "peers/keys.hpp"

namespace bench {

template <class F>
__global__ void call_for_each(int count, F f) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) f(i);
}

template <class F>
__global__ void call_for_parts(int count, F f) {
  const int part = blockIdx.x * blockDim.x + threadIdx.x;
  f(part, part, count, gridDim.x * blockDim.x);
}

struct GpuLoops {
  explicit GpuLoops(const Setup& setup) : stream(stream_of(setup)) {}

  template <class F>
  void each(int count, F f) const {
    call_for_each<<<count / threads + 1, threads, 0, stream>>>(count, f);
    check(cudaGetLastError());
  }

  template <class F>
  void by_parts(int count, F f) const {
    call_for_parts<<<parts / threads, threads, 0, stream>>>(count, f);
    check(cudaGetLastError());
  }

  template <class T>
  std::pair<std::function<void()>, const T*> sorter(Setup& setup, T* words, int count) const {
    T* sorted = setup.array<T>(count);
    const auto sort = [=, own = stream](void* scratch, std::size_t bytes) {
      check(cub::DeviceRadixSort::SortKeys(scratch, bytes, words, sorted, count, 0, 8 * sizeof(T), own));
      return bytes;
    };
    const std::size_t bytes = sort(nullptr, 0);
    return {[=, scratch = setup.array<char>(bytes)] { sort(scratch, bytes); }, sorted};
  }

  static __device__ bool claim(Word* cell, Word value) { return atomicCAS(cell, Word{0}, value) == 0; }
  static __device__ void add(Word* total, Word value) { atomicAdd(total, value); }

  static constexpr int searches_together = 1, threads = 256, parts = 1 << 16;
  cudaStream_t stream;
};

Peer with_cuda_keys(Peer peer) { return KeyPeers<GpuLoops>::added_to(std::move(peer)); }

}  // namespace bench
