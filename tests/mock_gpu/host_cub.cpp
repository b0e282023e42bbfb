// A radix sort on the host that keeps CUB's contract, and spoils whatever CUB may spoil.

#include "mock_gpu/host_cub.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "processes/mock_driver.hpp"

fusevec::test::CubCalls fusevec::test::cub_calls;

namespace fusevec::device::cuda {
namespace {

using test::cub_calls;

std::byte* element(void* array, std::int64_t i, int bytes) {
  return static_cast<std::byte*>(array) + i * bytes;
}
std::uint64_t sign_bit(const CubSort& sort) { return std::uint64_t{1} << (8 * sort.key_bytes - 1); }

std::uint64_t bits_at(const CubSort& sort, std::int64_t i) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, element(sort.keys[0], i, sort.key_bytes), sort.key_bytes);
  return sort.kind == KeyKind::Float && bits == sign_bit(sort) ? 0 : bits;
}

/// The key as an unsigned number of the same order, without the bits outside the sorted range.
std::uint64_t rank_at(const CubSort& sort, std::int64_t i) {
  std::uint64_t bits = bits_at(sort, i);
  const bool negative_float = sort.kind == KeyKind::Float && (bits & sign_bit(sort)) != 0;
  if (sort.kind != KeyKind::Unsigned) bits = negative_float ? ~bits : bits ^ sign_bit(sort);
  const int width = sort.end_bit - sort.begin_bit;
  return width == 0 ? 0 : bits << (64 - sort.end_bit) >> (64 - width);
}

void permute(const CubSort& sort, void* const* buffers, int bytes, int result,
             const std::vector<std::int64_t>& order) {
  if (bytes == 0) return;
  std::vector<std::byte> sorted(order.size() * bytes);
  for (std::int64_t i = 0; i < sort.count; ++i)
    std::memcpy(element(sorted.data(), i, bytes), element(buffers[0], order[i], bytes), bytes);
  if (sort.overwrite) std::memset(buffers[1 - result], 0xA5, sorted.size());
  std::memcpy(buffers[result], sorted.data(), sorted.size());
}

}  // namespace

std::size_t cub_scratch_bytes(const CubSort& sort) {
  return 1000 + (sort.overwrite ? 0 : sort.count * (sort.key_bytes + sort.value_bytes));
}

int queue_cub_sort(const CubSort& sort, void* scratch, std::size_t scratch_bytes) {
  EXPECT_NE(mock::current_context(), nullptr);
  EXPECT_GE(scratch_bytes, cub_scratch_bytes(sort));
  std::memset(scratch, 0xA5, scratch_bytes);
  cub_calls.sort = sort;

  std::vector<std::int64_t> order(sort.count), next(sort.count);
  std::iota(order.begin(), order.end(), 0);
  int passes = 0;
  for (; 8 * passes < sort.end_bit - sort.begin_bit; ++passes, order.swap(next)) {
    const auto digit = [&](std::int64_t i) { return rank_at(sort, i) >> 8 * passes & 255; };
    std::array<std::int64_t, 256> starts{};
    for (const std::int64_t i : order) ++starts[digit(i)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::int64_t{0});
    for (const std::int64_t i : order) next[starts[digit(i)]++] = i;
  }
  const int result = sort.overwrite ? passes % 2 : 1;
  permute(sort, sort.keys, sort.key_bytes, result, order);
  permute(sort, sort.values, sort.value_bytes, result, order);
  return result;
}

std::uint64_t varying_bits(const CubSort& sort, std::int64_t stride, void* word) {
  cub_calls.probe_strides.push_back(stride);
  std::uint64_t bits = 0;
  for (std::int64_t i = 0; i < sort.count; i += stride) bits |= bits_at(sort, i) ^ bits_at(sort, 0);
  std::memcpy(word, &bits, sizeof bits);
  return bits;
}

void queue_positions(void* to, std::int64_t count, void* /*stream*/) {
  std::iota(static_cast<std::uint32_t*>(to), static_cast<std::uint32_t*>(to) + count, 0U);
}

void queue_copy(void* to, const void* from, std::size_t bytes, void* /*stream*/) {
  ++cub_calls.copies;
  std::memcpy(to, from, bytes);
}

}  // namespace fusevec::device::cuda
