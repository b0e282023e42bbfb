#include "device/cuda/sort.hpp"

#include <bit>
#include <utility>

#include "device/cuda/cub_sort.hpp"

namespace fusevec::device::cuda {
namespace {

using Allocate = std::function<MemoryPtr(std::size_t)>;

constexpr int digit_bits = 8;  // what CUB sorts by in one pass
constexpr Index sample_size = 4096;

KeyKind kind_of(graph::Type type) {
  if (graph::is_float(type)) return KeyKind::Float;
  return graph::is_signed(type) ? KeyKind::Signed : KeyKind::Unsigned;
}

// Bits that all keys share cannot decide their order. That holds for floats too: CUB inverts the negative
// ones, but where signs differ the range reaches up to the sign.
void narrow_to_varying_bits(CubSort& sort, const Allocate& allocate) {
  const MemoryPtr word = allocate(sizeof(std::uint64_t));
  // An odd stride does not fall in step with patterns whose period is a power of two.
  const std::uint64_t sample = varying_bits(sort, (sort.count / sample_size) | 1, word->address());
  const int sample_width =
      sample == 0 ? 0 : static_cast<int>(std::bit_width(sample)) - std::countr_zero(sample);
  if (sample_width > sort.end_bit - digit_bits) return;

  const std::uint64_t bits = varying_bits(sort, 1, word->address());
  sort.begin_bit = bits == 0 ? 0 : std::countr_zero(bits);
  sort.end_bit = static_cast<int>(std::bit_width(bits));
}

}  // namespace

SortResult radix_sort(SortRequest request, const Allocate& allocate, void* stream) {
  const int key_bytes = graph::size_of(request.key_type);
  const bool pairs = request.value_bytes > 0;
  const auto keys_size = static_cast<std::size_t>(request.count) * key_bytes;
  const auto values_size = static_cast<std::size_t>(request.count) * request.value_bytes;
  SortResult input{std::move(request.spare_keys), std::move(request.spare_values)};
  SortResult output{allocate(keys_size), pairs ? allocate(values_size) : nullptr};
  if (request.count == 0) return output;

  // CUB overwrites both inputs or neither, so one spare makes it worth copying the other input.
  const bool overwrite = input.keys || (pairs && input.values);
  if (pairs && request.values == nullptr) {
    input.values = allocate(values_size);
    request.values = input.values->address();
    queue_positions(input.values->address(), request.count, stream);
  }
  const auto input_address = [&](MemoryPtr& spare, const std::byte* given, std::size_t size) {
    if (!overwrite || spare) return const_cast<std::byte*>(given);
    spare = allocate(size);
    queue_copy(spare->address(), given, size, stream);
    return spare->address();
  };
  CubSort sort{.kind = kind_of(request.key_type),
               .key_bytes = key_bytes,
               .value_bytes = request.value_bytes,
               .count = request.count,
               .begin_bit = 0,
               .end_bit = 8 * key_bytes,
               .keys = {input_address(input.keys, request.keys, keys_size), output.keys->address()},
               .values = {pairs ? input_address(input.values, request.values, values_size) : nullptr,
                          pairs ? output.values->address() : nullptr},
               .overwrite = overwrite,
               .stream = stream};
  if (request.count >= sort_probe_threshold) narrow_to_varying_bits(sort, allocate);

  const std::size_t scratch_bytes = cub_scratch_bytes(sort);
  const MemoryPtr scratch = allocate(scratch_bytes);
  return queue_cub_sort(sort, scratch->address(), scratch_bytes) == 0 ? input : output;
}

}  // namespace fusevec::device::cuda
