#pragma once

// Appends to many buckets of an array that the cache cannot hold. Each bucket fills a line of its own first,
// which then goes past the cache, so that the memory which it replaces is never read.

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "fusevec/detail/ref.hpp"

namespace fusevec::device::cpu {

template <class T>
class BucketWriter {
 public:
  /// `starts` has each bucket's first position in `array`.
  BucketWriter(T* array, const std::vector<Index>& starts)
      : array_(array),
        skew_(static_cast<Index>(reinterpret_cast<std::uintptr_t>(array) % line_bytes / sizeof(T))),
        starts_(starts),
        next_(starts),
        lines_(starts.size()) {}

  void append(Index bucket, T value) {
    const Index position = next_[bucket]++, slot = slot_of(position);
    lines_[bucket].items[slot] = value;
    if (slot != per_line - 1) return;
    position - slot >= starts_[bucket] ? stream(lines_[bucket], array_ + position - slot)
                                       : write_part(bucket, position);
  }

  void finish() {
    for (Index bucket = 0; bucket < std::ssize(next_); ++bucket) {
      if (slot_of(next_[bucket]) != 0) write_part(bucket, next_[bucket] - 1);
    }
#ifdef __SSE2__
    _mm_sfence();
#endif
  }

 private:
  static constexpr Index line_bytes = 64, per_line = line_bytes / sizeof(T);
  struct alignas(line_bytes) Line {
    std::array<T, per_line> items;
  };

  Index slot_of(Index position) const { return (position + skew_) & (per_line - 1); }

  /// What the bucket has of the line that holds `last`, up to that. A neighbour may have the rest.
  void write_part(Index bucket, Index last) {
    for (Index position = std::max(starts_[bucket], last - slot_of(last)); position <= last; ++position)
      array_[position] = lines_[bucket].items[slot_of(position)];
  }

  static void stream(const Line& line, T* to) {
#ifdef __SSE2__
    for (int part = 0; part < 4; ++part)
      _mm_stream_si128(reinterpret_cast<__m128i*>(to) + part, reinterpret_cast<const __m128i*>(&line)[part]);
#else
    std::ranges::copy(line.items, to);
#endif
  }

  T* array_;
  Index skew_;
  std::vector<Index> starts_, next_;
  std::vector<Line> lines_;
};

}  // namespace fusevec::device::cpu
