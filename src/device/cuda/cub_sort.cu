#include "device/cuda/cub_sort.hpp"

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <limits>
#include <string>
#include <type_traits>

#include "fusevec/errors.hpp"

namespace fusevec::device::cuda {
namespace {

using Word = unsigned long long;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // CUB would otherwise report it again from the next sort.
  const std::string message = std::string("sort: ") + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message + "; free some device memory");
  if (status == cudaErrorNoKernelImageForDevice) {
    throw DeviceError(message + "; build fusevec with this GPU in CMAKE_CUDA_ARCHITECTURES");
  }
  throw DeviceError(message + ", in the sort or in a kernel before it");
}

// As in CUB, a null `scratch` only asks for its size.
template <class Key, class Value, class Count>
int run_counted(const CubSort& sort, void* scratch, std::size_t& bytes) {
  // With cub::NullType for values, SortPairs is SortKeys.
  cub::DoubleBuffer<Key> keys(static_cast<Key*>(sort.keys[0]), static_cast<Key*>(sort.keys[1]));
  cub::DoubleBuffer<Value> values(static_cast<Value*>(sort.values[0]), static_cast<Value*>(sort.values[1]));
  const auto count = static_cast<Count>(sort.count);
  const auto stream = static_cast<cudaStream_t>(sort.stream);
  if (sort.overwrite) {
    check(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, count, sort.begin_bit, sort.end_bit,
                                          stream));
    return keys.selector;
  }
  check(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.Current(), keys.Alternate(), values.Current(),
                                        values.Alternate(), count, sort.begin_bit, sort.end_bit, stream));
  return 1;
}

template <class Key, class Value>
int run_typed(const CubSort& sort, void* scratch, std::size_t& bytes) {
  // For 4-byte keys CUB takes up to a third more per tile when offsets have 32 bits. For 8-byte keys it takes
  // no more, and narrow keys need too few passes to be worth a second copy of the kernels.
  if constexpr (sizeof(Key) == 4) {
    if (sort.count <= std::numeric_limits<std::int32_t>::max()) {
      return run_counted<Key, Value, std::uint32_t>(sort, scratch, bytes);
    }
  }
  return run_counted<Key, Value, std::uint64_t>(sort, scratch, bytes);
}

template <class Key>
int run_keyed(const CubSort& sort, void* scratch, std::size_t& bytes) {
  if constexpr (std::is_same_v<Key, std::uint64_t>) {
    if (sort.value_bytes == 8) return run_typed<Key, std::uint64_t>(sort, scratch, bytes);
  }
  return sort.value_bytes == 0 ? run_typed<Key, cub::NullType>(sort, scratch, bytes)
                               : run_typed<Key, std::uint32_t>(sort, scratch, bytes);
}

int run(const CubSort& sort, void* scratch, std::size_t& bytes) {
  if (sort.key_bytes == 1) return run_keyed<std::uint8_t>(sort, scratch, bytes);
  if (sort.key_bytes == 2) return run_keyed<std::uint16_t>(sort, scratch, bytes);
  const bool wide = sort.key_bytes == 8;
  if (sort.kind == KeyKind::Float) {
    return wide ? run_keyed<double>(sort, scratch, bytes) : run_keyed<float>(sort, scratch, bytes);
  }
  if (sort.kind == KeyKind::Signed) {
    return wide ? run_keyed<std::int64_t>(sort, scratch, bytes)
                : run_keyed<std::int32_t>(sort, scratch, bytes);
  }
  return wide ? run_keyed<std::uint64_t>(sort, scratch, bytes)
              : run_keyed<std::uint32_t>(sort, scratch, bytes);
}

constexpr int probe_threads = 512;
constexpr int probe_blocks_per_multiprocessor = 4;

// Keys equal to `other_zero` count as 0.
template <class Bits>
__global__ void __launch_bounds__(probe_threads) probe(const Bits* __restrict__ keys, std::int64_t count,
                                                       std::int64_t stride, Bits other_zero, Word* result) {
  constexpr int width = 16 / sizeof(Bits);
  struct alignas(16) Pack {
    Bits keys[width];
  };
  __shared__ Word block_bits;
  if (threadIdx.x == 0) block_bits = 0;
  __syncthreads();

  const auto canonical = [&](Bits key) { return key == other_zero ? Bits{0} : key; };
  const Bits first = canonical(keys[0]);
  const std::int64_t thread = std::int64_t{blockIdx.x} * probe_threads + threadIdx.x;
  const std::int64_t threads = std::int64_t{gridDim.x} * probe_threads;
  Bits bits = 0;
  if (stride > 1 || count < 2 * width) {
    for (std::int64_t i = thread * stride; i < count; i += threads * stride)
      bits |= canonical(keys[i]) ^ first;
  } else {
    // The first and the last `width` keys cover whatever lies outside the aligned packs.
    if (thread < width)
      bits = (canonical(keys[thread]) ^ first) | (canonical(keys[count - 1 - thread]) ^ first);
    const std::int64_t head = (16 - reinterpret_cast<std::uintptr_t>(keys) % 16) % 16 / sizeof(Bits);
    const auto* packs = reinterpret_cast<const Pack*>(keys + head);
    const std::int64_t last = (count - head) / width - 1;
    constexpr int in_flight = 4;
    for (std::int64_t i = thread; i <= last; i += in_flight * threads) {
      Pack loaded[in_flight];
#pragma unroll
      for (int j = 0; j < in_flight; ++j) loaded[j] = packs[i + j * threads < last ? i + j * threads : last];
#pragma unroll
      for (int j = 0; j < in_flight * width; ++j)
        bits |= canonical(loaded[j / width].keys[j % width]) ^ first;
    }
  }

  Word warp_bits = bits;
  for (int distance = 16; distance > 0; distance /= 2) warp_bits |= __shfl_xor_sync(~0U, warp_bits, distance);
  if (threadIdx.x % 32 == 0) atomicOr(&block_bits, warp_bits);
  __syncthreads();
  if (threadIdx.x == 0) atomicOr(result, block_bits);
}

template <class Bits>
void queue_probe(const CubSort& sort, std::int64_t stride, Word* result) {
  int device = 0, multiprocessors = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  const auto blocks = static_cast<unsigned>(std::min<std::int64_t>(
      sort.count / stride / probe_threads + 1, multiprocessors * probe_blocks_per_multiprocessor));
  const auto other_zero =
      static_cast<Bits>(sort.kind == KeyKind::Float ? Word{1} << (8 * sizeof(Bits) - 1) : 0);
  probe<<<blocks, probe_threads, 0, static_cast<cudaStream_t>(sort.stream)>>>(
      static_cast<const Bits*>(sort.keys[0]), sort.count, stride, other_zero, result);
  check(cudaPeekAtLastError());
}

__global__ void number(std::uint32_t* positions, std::int64_t count) {
  const std::int64_t position = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (position < count) positions[position] = static_cast<std::uint32_t>(position);
}

}  // namespace

std::size_t cub_scratch_bytes(const CubSort& sort) {
  std::size_t bytes = 0;
  run(sort, nullptr, bytes);
  return bytes;
}

int queue_cub_sort(const CubSort& sort, void* scratch, std::size_t scratch_bytes) {
  return run(sort, scratch, scratch_bytes);
}

std::uint64_t varying_bits(const CubSort& sort, std::int64_t stride, void* word) {
  const auto stream = static_cast<cudaStream_t>(sort.stream);
  auto* result = static_cast<Word*>(word);
  check(cudaMemsetAsync(result, 0, sizeof(Word), stream));
  switch (sort.key_bytes) {
    case 1: queue_probe<std::uint8_t>(sort, stride, result); break;
    case 2: queue_probe<std::uint16_t>(sort, stride, result); break;
    case 4: queue_probe<std::uint32_t>(sort, stride, result); break;
    default: queue_probe<std::uint64_t>(sort, stride, result); break;
  }
  Word bits = 0;
  check(cudaMemcpyAsync(&bits, result, sizeof(Word), cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  return bits;
}

void queue_positions(void* to, std::int64_t count, void* stream) {
  constexpr int threads = 512;
  number<<<static_cast<unsigned>((count + threads - 1) / threads), threads, 0,
           static_cast<cudaStream_t>(stream)>>>(static_cast<std::uint32_t*>(to), count);
  check(cudaPeekAtLastError());
}

void queue_copy(void* to, const void* from, std::size_t bytes, void* stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream)));
}

}  // namespace fusevec::device::cuda
