#pragma once

// 16-bit floats on the host.

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace fusevec {
namespace detail::types {

/// A sign, `ExponentBits` of exponent and the rest fraction. Arithmetic on the host is done as `float`.
template <int ExponentBits>
class Float16 {
 public:
  Float16() = default;

  /// Rounds once, to the nearest value, and to the even one on a tie.
  template <class N>
  requires std::is_arithmetic_v<N>
  constexpr Float16(N number) noexcept : bits_(encode(number)) {}

  template <int Other>
  constexpr explicit Float16(Float16<Other> other) noexcept : Float16(static_cast<float>(other)) {}

  /// Exact.
  constexpr operator float() const noexcept {
    const std::uint32_t sign = std::uint32_t{bits_} >> 15 << 31;
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    const std::uint32_t aligned = magnitude << (23 - fraction_bits);
    if (ExponentBits == 8) return std::bit_cast<float>(sign | aligned);
    if (magnitude >= infinity) return std::bit_cast<float>(sign | 0x7f800000U | aligned);
    if (magnitude >> fraction_bits != 0)
      return std::bit_cast<float>(sign | (aligned + ((127U - bias) << 23)));
    const float subnormal = static_cast<float>(magnitude) * 0x1p-24F;
    return sign != 0 ? -subnormal : subnormal;
  }

  constexpr Float16 operator-() const noexcept { return from_bits(bits_ ^ 0x8000U); }
  constexpr Float16& operator+=(float other) noexcept { return *this = *this + other; }
  constexpr Float16& operator-=(float other) noexcept { return *this = *this - other; }
  constexpr Float16& operator*=(float other) noexcept { return *this = *this * other; }
  constexpr Float16& operator/=(float other) noexcept { return *this = *this / other; }

  constexpr std::uint16_t bits() const noexcept { return bits_; }
  static constexpr Float16 from_bits(std::uint16_t bits) noexcept {
    Float16 result{};
    result.bits_ = bits;
    return result;
  }

 private:
  static constexpr int fraction_bits = 15 - ExponentBits;
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr unsigned infinity = ((1U << ExponentBits) - 1) << fraction_bits;

  /// The bits nearest to `significand` * 2^`scale`, where `significand` is at most 2^63.
  static constexpr unsigned nearest(std::uint64_t significand, int scale) noexcept {
    if (significand == 0) return 0;
    const int top = 63 - std::countl_zero(significand) + scale;
    if (top > bias) return infinity;
    const int exponent = top < 1 - bias ? 1 - bias : top;
    const int dropped = exponent - fraction_bits - scale;
    if (dropped > 63) return 0;
    std::uint64_t kept = dropped > 0 ? significand >> dropped : significand << -dropped;
    if (dropped > 0) {
      const std::uint64_t rest = significand - (kept << dropped);
      const std::uint64_t tie = std::uint64_t{1} << (dropped - 1);
      kept += rest > tie || (rest == tie && kept % 2 == 1) ? 1 : 0;
    }
    // The leading one, and a carry out of the fraction, add into the exponent.
    return (static_cast<unsigned>(exponent + bias - 1) << fraction_bits) + static_cast<unsigned>(kept);
  }

  template <class N>
  static constexpr std::uint16_t encode(N number) noexcept {
    if constexpr (std::is_integral_v<N>) {
      const auto bits = static_cast<std::uint64_t>(number);
      if (std::is_signed_v<N> && bits >> 63 != 0)
        return static_cast<std::uint16_t>(0x8000U | nearest(0 - bits, 0));
      return static_cast<std::uint16_t>(bits >> 63 != 0 ? nearest(bits >> 1 | (bits & 1), 1)
                                                        : nearest(bits, 0));
    } else {
      const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(number));
      const auto sign = static_cast<unsigned>(bits >> 63 << 15);
      const auto exponent = static_cast<int>(bits >> 52 & 0x7ff);
      const std::uint64_t one = std::uint64_t{1} << 52;
      const std::uint64_t fraction = bits & (one - 1);
      const unsigned quiet_nan = infinity | 1U << (fraction_bits - 1);
      const bool is_nan = exponent == 0x7ff && fraction != 0;
      return static_cast<std::uint16_t>(sign |
                                        (is_nan ? quiet_nan : nearest(one | fraction, exponent - 1075)));
    }
  }

  std::uint16_t bits_;
};

}  // namespace detail::types

/// IEEE 754 binary16. It converts from any number and to `float`.
using half = detail::types::Float16<5>;
/// The upper half of a `float`. It converts from any number and to `float`.
using bfloat16 = detail::types::Float16<8>;

}  // namespace fusevec

template <int ExponentBits>
class std::numeric_limits<fusevec::detail::types::Float16<ExponentBits>> : public std::numeric_limits<float> {
  using T = fusevec::detail::types::Float16<ExponentBits>;
  static constexpr bool is_half = ExponentBits == 5;

 public:
  static constexpr bool is_iec559 = is_half;
  static constexpr int digits = 16 - ExponentBits;
  static constexpr int digits10 = is_half ? 3 : 2;
  static constexpr int max_digits10 = is_half ? 5 : 4;
  static constexpr int min_exponent = is_half ? -13 : -125;
  static constexpr int max_exponent = is_half ? 16 : 128;
  static constexpr int min_exponent10 = is_half ? -4 : -37;
  static constexpr int max_exponent10 = is_half ? 4 : 38;

  static constexpr T min() noexcept { return T::from_bits(is_half ? 0x0400 : 0x0080); }
  static constexpr T max() noexcept { return T::from_bits(is_half ? 0x7bff : 0x7f7f); }
  static constexpr T lowest() noexcept { return -max(); }
  static constexpr T epsilon() noexcept { return is_half ? 0x1p-10 : 0x1p-7; }
  static constexpr T round_error() noexcept { return 0.5; }
  static constexpr T infinity() noexcept { return T::from_bits(is_half ? 0x7c00 : 0x7f80); }
  static constexpr T quiet_NaN() noexcept { return T::from_bits(is_half ? 0x7e00 : 0x7fc0); }
  static constexpr T signaling_NaN() noexcept { return T::from_bits(is_half ? 0x7d00 : 0x7fa0); }
  static constexpr T denorm_min() noexcept { return T::from_bits(1); }
};
