#pragma once

// The arithmetic that the peers share, on the CPU and the GPU.

#include <cmath>
#include <cstdint>

// glibc declares its vector versions only under -ffast-math.
#if defined(__x86_64__) && !defined(__CUDACC__) && !defined(__clang__) && defined(__GLIBC__) && \
    __GLIBC_MINOR__ >= 35
extern "C" {
[[gnu::simd("notinbranch")]] float expf(float) noexcept;
[[gnu::simd("notinbranch")]] float logf(float) noexcept;
[[gnu::simd("notinbranch")]] float erff(float) noexcept;
}
#endif

#ifdef __CUDACC__
#define BENCH_INLINE __host__ __device__ __forceinline__
#else
#define BENCH_INLINE [[gnu::always_inline]] inline
#endif

#ifdef __CUDACC__
#define BENCH_ON_DEVICE __device__
#else
#define BENCH_ON_DEVICE
#endif

namespace bench {

constexpr int bins = 256;
/// Elements times this fall into all bins, and times `hot_scale` into the first.
constexpr float even_scale = bins, hot_scale = 0.5f;
/// The bits that hold a key of `Inputs::small`. Peers are told; fusevec finds out.
constexpr int small_bits = 10;
/// The bits that the comparator sort compares.
constexpr std::uint32_t compared_bits = 0xff'ffff;
constexpr float rate = 0.02f, volatility = 0.3f, drift = rate + volatility * volatility / 2;
constexpr float root_half = 0.70710678f;
constexpr float softening = 0.01f;

struct ByComparedBits {
  BENCH_INLINE bool operator()(std::uint32_t a, std::uint32_t b) const {
    return (a & compared_bits) < (b & compared_bits);
  }
};

BENCH_INLINE float normal_cdf(float d) { return 0.5f + 0.5f * erff(d * root_half); }

BENCH_INLINE void price_option(float x, float y, float z, float& call, float& put) {
  const float spot = 5 + 25 * x, strike = 1 + 99 * y, years = 0.25f + 9.75f * z;
  const float deviation = volatility * sqrtf(years), present = strike * expf(-rate * years);
  const float d = (logf(spot / strike) + drift * years) / deviation;
  const float price = spot * normal_cdf(d) - present * normal_cdf(d - deviation);
  call = price;
  put = price - spot + present;
}

BENCH_INLINE bool is_wanted(float x, float y, float z) { return (x < 0.5f) & (y > 0.2f) & (z < 0.7f); }

/// What the distances along each axis are multiplied by to give a body's pull.
BENCH_INLINE float pull(float dx, float dy, float dz, float mass) {
  const float squared = dx * dx + dy * dy + dz * dz + softening;
  return mass / (squared * sqrtf(squared));
}

struct Uniforms {
  float a, b, c, d;
};

/// One block of Philox4x32-10.
BENCH_INLINE Uniforms draw(std::uint32_t position, std::uint32_t stream) {
  std::uint32_t a = position, b = 0, c = stream, d = 0;
#if defined(__CUDA_ARCH__) || defined(__clang__)
#pragma unroll
#elif !defined(__CUDACC__)
#pragma GCC unroll 10
#endif
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xd251'1f53} * a, second = std::uint64_t{0xcd9e'8d57} * c;
    a = static_cast<std::uint32_t>(second >> 32) ^ b ^ (7 + round * 0x9e37'79b9U);
    b = static_cast<std::uint32_t>(second);
    c = static_cast<std::uint32_t>(first >> 32) ^ d ^ (round * 0xbb67'ae85U);
    d = static_cast<std::uint32_t>(first);
  }
  const auto unit = [](std::uint32_t word) {
    return static_cast<float>(static_cast<int>(word >> 8)) * 0x1p-24f;
  };
  return {unit(a), unit(b), unit(c), unit(d)};
}

/// How many of four random points in the unit square lie in the unit circle.
BENCH_INLINE int hits_of_four(std::uint32_t position) {
  const Uniforms u = draw(position, 0), v = draw(position, 1);
  const auto hit = [](float x, float y) { return x * x + y * y < 1 ? 1 : 0; };
  return hit(u.a, v.a) + hit(u.b, v.b) + hit(u.c, v.c) + hit(u.d, v.d);
}

}  // namespace bench
