// Types and scalar operations for every kernel. No header is included, since headers dominate compile time.

#if defined(__CUDA_ARCH__)
#define FV_INLINE __forceinline__
#define FV_LAMBDA __attribute__((always_inline))
#define FV_COLD __noinline__
#else
// g++ optimises what must be inlined once more in each function that it passes through. It is sooner done if
// each FV_ROOT takes in all that it calls, in one step.
#if defined(FV_FLATTENS) && !defined(__clang__)
#define FV_INLINE inline
#define FV_LAMBDA
#define FV_ROOT __attribute__((flatten))
#elif defined(__OPTIMIZE__)
#define FV_INLINE inline __attribute__((always_inline))
#define FV_LAMBDA __attribute__((always_inline))
#define FV_ROOT
#else
#define FV_INLINE inline
#define FV_LAMBDA
#define FV_ROOT
#endif
#define FV_COLD inline __attribute__((noinline, cold))
#endif

namespace fv {

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
struct c64 {
  f32 re, im;
};
struct c128 {
  f64 re, im;
};

template <class A, class B>
constexpr bool same_type = false;
template <class A>
constexpr bool same_type<A, A> = true;
template <class T>
constexpr bool is_real = same_type<T, f32> || same_type<T, f64>;
template <class T>
constexpr bool is_signed = T(-1) < T(0);
template <class T>
constexpr int bit_width = 8 * sizeof(T);
template <class T>
constexpr T highest = T(~0ULL >> (64 - bit_width<T> + is_signed<T>));
template <class T>
constexpr T lowest = is_signed<T> ? T(-highest<T> - 1) : T(0);

FV_INLINE void copy_bytes(void* to, const void* from, int bytes) {
#ifdef __CUDA_ARCH__
  memcpy(to, from, bytes);
#else
  __builtin_memcpy(to, from, bytes);
#endif
}

template <class To, class From>
FV_INLINE To bit_cast(From from) {
  if constexpr (same_type<To, bool>) {
    return bit_cast<u8>(from) != 0;
  } else {
    To to;
    copy_bytes(&to, &from, sizeof to);
    return to;
  }
}

// Whatever -ffp-contract says, g++ 12 fuses products into neighbouring lanes that subtract and add in turn,
// as in a complex product. A barrier at each subtraction hides that, and leaves reductions vectorised.
template <class T>
FV_INLINE T as_rounded(T a) {
#if !defined(__CUDA_ARCH__) && !defined(__clang__) && __GNUC__ >= 12
  return __builtin_assoc_barrier(a);
#else
  return a;
#endif
}

template <class T>
FV_INLINE T smaller(T a, T b) {
  return b < a ? b : a;
}
template <class T>
FV_INLINE T larger(T a, T b) {
  return a < b ? b : a;
}
FV_INLINE i64 divide_up(i64 a, i64 b) { return (a + b - 1) / b; }

// Integers

template <class T>
FV_INLINE T divide(T a, T b) {
  if (is_signed<T> && b == T(-1)) return T(0 - u64(a));
  return b == 0 ? T(0) : T(a / b);
}

template <class T>
FV_INLINE T modulo(T a, T b) {
  if (is_signed<T> && b == T(-1)) return 0;
  return b == 0 ? a : T(a % b);
}

template <class T>
FV_INLINE T shift_left(T a, T by) {
  if constexpr (sizeof(T) == 8) {
    return u64(by) < 64 ? T(u64(a) << (by & 63)) : T(0);
  } else {
    return u32(by) < bit_width<T> ? T(u32(a) << (by & 31)) : T(0);
  }
}

template <class T>
FV_INLINE T shift_right(T a, T by) {
  return u64(by) < bit_width<T> ? T(a >> (by & (bit_width<T> - 1))) : a < 0 ? T(-1) : T(0);
}

template <class T>
FV_INLINE u64 zero_extend(T a) {
  return u64(a) & (~0ULL >> (64 - bit_width<T>));
}

template <class T>
FV_INLINE T count_ones(T a) {
#ifdef __CUDA_ARCH__
  return T(__popcll(zero_extend(a)));
#else
  return T(__builtin_popcountll(zero_extend(a)));
#endif
}

template <class T>
FV_INLINE T count_leading_zeros(T a) {
#ifdef __CUDA_ARCH__
  return T(__clzll(zero_extend(a)) - (64 - bit_width<T>));
#else
  return T((a == 0 ? 64 : __builtin_clzll(zero_extend(a))) - (64 - bit_width<T>));
#endif
}

FV_INLINE u64 multiply_high(u64 a, u64 b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return u64((unsigned __int128)a * b >> 64);
#endif
}

// a / divisor by the reciprocal that the host worked out. A negative shift stands for a divisor of 1 or -1.
FV_INLINE i64 quotient(i64 a, i64 divisor, u64 reciprocal, int shift) {
  const u64 size = a < 0 ? 0 - u64(a) : u64(a);
  const u64 result = shift < 0 ? size : multiply_high(size, reciprocal) >> (shift & 63);
  return i64((a < 0) != (divisor < 0) ? 0 - result : result);
}

constexpr u32 philox_factor_0 = 0xD2511F53U, philox_factor_1 = 0xCD9E8D57U;
constexpr u32 philox_step_0 = 0x9E3779B9U, philox_step_1 = 0xBB67AE85U;

struct PhiloxBlock {
  u64 low, high;
};

// Left to itself, NVRTC multiplies in 64 bits inside a loop.
FV_INLINE u64 multiply_wide(u32 a, u32 b) {
#ifdef __CUDA_ARCH__
  u64 product;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
#else
  return u64(a) * b;
#endif
}

FV_INLINE PhiloxBlock philox(u64 counter_low, u64 counter_high, u64 key) {
  u32 c0 = u32(counter_low), c1 = u32(counter_low >> 32), c2 = u32(counter_high),
      c3 = u32(counter_high >> 32);
  u32 k0 = u32(key), k1 = u32(key >> 32);
#ifdef __CUDA_ARCH__
#pragma unroll
#else
#pragma GCC unroll 10
#endif
  for (int round = 0; round < 10; ++round) {
    const u64 first = multiply_wide(c0, philox_factor_0), second = multiply_wide(c2, philox_factor_1);
    c0 = u32(second >> 32) ^ c1 ^ k0;
    c1 = u32(second);
    c2 = u32(first >> 32) ^ c3 ^ k1;
    c3 = u32(first);
    k0 += philox_step_0;
    k1 += philox_step_1;
  }
  return {c0 | u64(c1) << 32, c2 | u64(c3) << 32};
}

// Floats

FV_INLINE u32 bits_of(f32 a) { return bit_cast<u32>(a); }
FV_INLINE u64 bits_of(f64 a) { return bit_cast<u64>(a); }
FV_INLINE i32 signed_bits_of(f32 a) { return bit_cast<i32>(a); }
FV_INLINE i64 signed_bits_of(f64 a) { return bit_cast<i64>(a); }
FV_INLINE bool sign_bit(f32 a) { return signed_bits_of(a) < 0; }
FV_INLINE bool sign_bit(f64 a) { return signed_bits_of(a) < 0; }
#ifdef __CUDA_ARCH__
FV_INLINE f32 magnitude(f32 a) { return fabsf(a); }
#else
FV_INLINE f32 magnitude(f32 a) { return __builtin_fabsf(a); }
#endif
FV_INLINE bool is_infinite(f32 a) { return bits_of(a) << 1 == 0xFF000000U; }
FV_INLINE bool is_infinite(f64 a) { return bits_of(a) << 1 == 0xFFE0000000000000ULL; }
FV_INLINE bool is_finite(f32 a) { return bits_of(a) << 1 < 0xFF000000U; }
FV_INLINE bool is_finite(f64 a) { return bits_of(a) << 1 < 0xFFE0000000000000ULL; }

// Both propagate NaN and put -0 below +0, so that the order of the operands never shows.
template <class T>
FV_INLINE T minimum(T a, T b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (same_type<T, f32>) {
    f32 result;
    asm("min.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    return result;
  }
#endif
  // The two picks differ only for zeros and NaN, and a NaN stays one whatever bits are added.
  return bit_cast<T>(bits_of(smaller(a, b)) | bits_of(smaller(b, a)));
}

template <class T>
FV_INLINE T maximum(T a, T b) {
#if __CUDA_ARCH__ >= 800
  if constexpr (same_type<T, f32>) {
    f32 result;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(a), "f"(b));
    return result;
  }
#endif
#ifdef __CUDA_ARCH__
  return -minimum(-a, -b);
#elif defined(__FMA__) && !defined(__clang__)
  // A tiny share of the other pick changes no number, but brings its NaN or its +0. It slows clang++ down.
  if constexpr (same_type<T, f32>) return __builtin_fmaf(larger(b, a), 0x1p-60F, larger(a, b));
  return __builtin_fma(larger(b, a), 0x1p-60, larger(a, b));
#else
  // As for the minimum, but the sign stays only if both picks have it. Negations would cost g++ its vmaxps.
  const auto one = bits_of(larger(a, b)), other = bits_of(larger(b, a));
  return bit_cast<T>((one | other) ^ ((one ^ other) & bits_of(T(-0.0))));
#endif
}

// Conversions

FV_INLINE f32 widen(bf16 a) { return bit_cast<f32>(u32(a.bits) << 16); }

FV_INLINE f32 widen(f16 a) {
#ifdef __CUDA_ARCH__
  f32 result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(a.bits));
  return result;
#else
  const u32 size = a.bits & 0x7FFFU;
  const u32 subnormal = bits_of(f32(i32(size)) * 0x1p-24F);
  const u32 normal = (size << 13) + (size >= 0x7C00U ? 224U << 23 : 112U << 23);
  return bit_cast<f32>((size < 0x400U ? subnormal : normal) | u32(a.bits & 0x8000U) << 16);
#endif
}

FV_INLINE bf16 narrow_to_bf16(f32 a) {
#if __CUDA_ARCH__ >= 800
  bf16 result;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result.bits) : "f"(a));
  return result;
#else
  const u32 bits = bits_of(a);
  return {u16(a != a ? 0x7FC0U : (bits + 0x7FFFU + (bits >> 16 & 1)) >> 16)};
#endif
}

FV_INLINE f16 narrow_to_f16(f32 a) {
#ifdef __CUDA_ARCH__
  f16 result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(a));
  return result;
#else
  const u32 size = bits_of(a) & 0x7FFFFFFFU;
  // Adding 0.5 rounds at 2^-24, which is the spacing of subnormal halves.
  const u32 subnormal = bits_of(bit_cast<f32>(size) + 0.5F) - 0x3F000000U;
  const u32 normal = smaller((size - (112U << 23) + 0xFFFU + (size >> 13 & 1)) >> 13, 0x7C00U);
  return {u16((a != a ? 0x7E00U : size < 113U << 23 ? subnormal : normal) | (bits_of(a) >> 16 & 0x8000U))};
#endif
}

// Keeps a trace of the lost bits, so that rounding again gives what one rounding would.
FV_INLINE f32 round_to_odd(f32 a) { return a; }
FV_INLINE f32 round_to_odd(f64 a) {
  const f32 nearest = f32(a);
  const bool too_large = a < 0 ? f64(nearest) < a : f64(nearest) > a;
  return f64(nearest) == a ? nearest : bit_cast<f32>((bits_of(nearest) - too_large) | 1);
}

// It clamps the bits, since g++ makes choices among floats into long chains of blends.
template <class To, class From>
FV_INLINE To saturate(From a) {
  using Bits = decltype(bits_of(a));
  using Signed = decltype(signed_bits_of(a));
  constexpr u64 all = highest<To>;
  constexpr From most = From(all - (all >> (sizeof(From) == 4 ? 24 : 53)));
  Bits bits = smaller(signed_bits_of(a), signed_bits_of(most));
  if constexpr (is_signed<To>) bits = smaller(bits, bits_of(From(lowest<To>)));
  // Fractions go to zero with NaN, because g++ 12 turns a cast there and back into trunc, which keeps -0.
  const From size = is_signed<To> ? bit_cast<From>(bits_of(a) & highest<Signed>) : a;
  const To inside = To(bit_cast<From>(bits & -Bits(size >= 1)));
  return To(inside | (To(-To(a > most)) & highest<To>));
}

template <class To, class From>
FV_INLINE To convert(From a) {
  if constexpr (same_type<To, From>) {
    return a;
  } else if constexpr (same_type<From, f16> || same_type<From, bf16>) {
    return convert<To>(widen(a));
  } else if constexpr (same_type<To, f16>) {
    return narrow_to_f16(round_to_odd(a));
  } else if constexpr (same_type<To, bf16>) {
    return narrow_to_bf16(round_to_odd(a));
  } else if constexpr (!is_real<From> || is_real<To> || same_type<To, bool>) {
    return To(a);
  } else {
#ifdef __CUDA_ARCH__
    if constexpr (same_type<From, f32> && same_type<To, i32>) return __float2int_rz(a);
    if constexpr (same_type<From, f64> && same_type<To, i32>) return a == a ? __double2int_rz(a) : 0;
#endif
    return saturate<To>(a);
  }
}

// Faults

struct Fault {
  u64 code;
  i64 value;
};

struct FaultChannel {
  struct Record {
    u64 code;
    i64 value;
    i64 position;
    u64 serial;
  };
  u64* claim;
  Record* record;
  u64 serial;
};

FV_INLINE void record_fault(FaultChannel channel, u64 code, i64 value, i64 position) {
#if defined(__CUDA_ARCH__)
  if (*(volatile u64*)channel.claim >= channel.serial) return;
  if (atomicMax(channel.claim, channel.serial) >= channel.serial) return;
#else
  if (__atomic_load_n(channel.claim, __ATOMIC_RELAXED) >= channel.serial) return;
  if (__atomic_exchange_n(channel.claim, channel.serial, __ATOMIC_RELAXED) >= channel.serial) return;
#endif
  volatile FaultChannel::Record* record = channel.record;
  if (record->code != 0) return;
  record->value = value;
  record->position = position;
  record->serial = channel.serial;
#if defined(__CUDA_ARCH__)
  __threadfence_system();
#else
  __atomic_thread_fence(__ATOMIC_RELEASE);
#endif
  record->code = code;
}

FV_COLD void report(FaultChannel channel, u64 code, i64 value, i64 position) {
  record_fault(channel, code, value, position);
}

}  // namespace fv
