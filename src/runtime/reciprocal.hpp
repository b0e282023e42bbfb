#pragma once

#include <bit>

#include "fusevec/detail/ref.hpp"

namespace fusevec::runtime {

/// What `Code::Quotient` multiplies and shifts by.
struct Reciprocal {
  std::uint64_t multiplier = 0;
  int shift = 0;
};

/// With 2^(bits - 1) < size <= 2^bits, the multiplier ceil(2^(63 + bits) / size) is exact up to 2^63.
inline Reciprocal reciprocal_of(Index divisor) {
  const std::uint64_t size = divisor < 0 ? 0 - static_cast<std::uint64_t>(divisor) : divisor;
  if (size <= 1) return {0, size == 1 ? -1 : 0};
  const int bits = static_cast<int>(std::bit_width(size - 1));
  const __uint128_t power = __uint128_t{1} << (63 + bits);
  return {static_cast<std::uint64_t>((power + size - 1) / size), bits - 1};
}

}  // namespace fusevec::runtime
