#pragma once

// All that nvcc compiles. It includes nothing else of the library, so that it is rarely rebuilt.

#include <cstddef>
#include <cstdint>

namespace fusevec::device::cuda {

enum class KeyKind : std::uint8_t { Unsigned, Signed, Float };

struct CubSort {
  KeyKind kind;
  int key_bytes, value_bytes;
  std::int64_t count;
  int begin_bit, end_bit;
  void* keys[2];  ///< The input and the output.
  void* values[2];
  bool overwrite;  ///< Whether the input may serve as the second buffer; otherwise the scratch holds one.
  void* stream;
};

/// The scratch memory that `queue_cub_sort` needs.
std::size_t cub_scratch_bytes(const CubSort& sort);
/// Returns which of the two buffers will hold the result.
int queue_cub_sort(const CubSort& sort, void* scratch, std::size_t scratch_bytes);

/// Waits for the bits in which every `stride`-th key differs from the first, taking both zeros of a float as
/// +0. `word` is 8 bytes of device memory.
std::uint64_t varying_bits(const CubSort& sort, std::int64_t stride, void* word);

/// Writes 0, 1, 2, ... in 4 bytes each.
void queue_positions(void* to, std::int64_t count, void* stream);
void queue_copy(void* to, const void* from, std::size_t bytes, void* stream);

}  // namespace fusevec::device::cuda
