// What NVRTC has built in and users' text may call, for the host compiler.
#ifndef __CUDA_ARCH__

#ifndef FUSEVEC_SIMULATOR
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
struct uint3 {
  unsigned x, y, z;
};
#endif
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))

#define FV_BOTH(declare) declare(float, f) declare(double, )
#define FV_MORE_MATH(T, f)                                                                       \
  extern "C" {                                                                                   \
  T exp10##f(T) noexcept, nearbyint##f(T) noexcept, logb##f(T) noexcept, fdim##f(T, T) noexcept; \
  T ldexp##f(T, int) noexcept, scalbn##f(T, int) noexcept, frexp##f(T, int*) noexcept,           \
      modf##f(T, T*) noexcept;                                                                   \
  long lround##f(T) noexcept, lrint##f(T) noexcept;                                              \
  long long llround##f(T) noexcept, llrint##f(T) noexcept;                                       \
  }                                                                                              \
  inline void sincos##f(T x, T* sine, T* cosine) { *sine = sin##f(x), *cosine = cos##f(x); }     \
  inline T normcdf##f(T x) { return T(erfc(x * -0.70710678118654752) / 2); }                     \
  inline T sinpi##f(T x) { return fv_sinpi(remainder(x, 2)); }                                   \
  inline T cospi##f(T x) { return fv_sinpi(0.5 - fabs(remainder(x, 2))); }                       \
  inline void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi##f(x), *cosine = cospi##f(x); }

// For x in [-1, 1]. Folding about a half makes the zeros exact.
inline double fv_sinpi(double x) {
  return copysign(sin(3.14159265358979324 * fmin(fabs(x), 1 - fabs(x))), x);
}
FV_BOTH(FV_MORE_MATH)
extern "C" int printf(const char*, ...);

#define FV_VECTORS(name, T)                                          \
  struct alignas(2 * sizeof(T)) name##2 {                            \
    T x, y;                                                          \
  };                                                                 \
  struct alignas(16) name##4 {                                       \
    T x, y, z, w;                                                    \
  };                                                                 \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// clang-format off
struct int3 { int x, y, z; };
struct float3 { float x, y, z; };
struct double3 { double x, y, z; };
FV_VECTORS(int, int) FV_VECTORS(uint, unsigned) FV_VECTORS(float, float) FV_VECTORS(double, double)
    // clang-format on

    // The C library has its own meanings for some of these names, so they must not be global.
    namespace fv_text {
  inline float __expf(float x) { return expf(x); }
  inline float __exp10f(float x) { return exp10f(x); }
  inline float __logf(float x) { return logf(x); }
  inline float __log2f(float x) { return log2f(x); }
  inline float __log10f(float x) { return log10f(x); }
  inline float __sinf(float x) { return sinf(x); }
  inline float __cosf(float x) { return cosf(x); }
  inline float __tanf(float x) { return tanf(x); }
  inline float __powf(float x, float y) { return powf(x, y); }
  inline void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
  inline float __saturatef(float x) { return x > 0 ? fminf(x, 1) : 0; }
  inline float __fdividef(float x, float y) { return x / y; }
  inline float __fadd_rn(float x, float y) { return x + y; }
  inline float __fsub_rn(float x, float y) { return x - y; }
  inline float __fmul_rn(float x, float y) { return x * y; }
  inline float __fdiv_rn(float x, float y) { return x / y; }
  inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
  inline float __frcp_rn(float x) { return 1 / x; }
  inline float __fsqrt_rn(float x) { return sqrtf(x); }
  inline float __frsqrt_rn(float x) { return float(rsqrt(x)); }

  inline int __float2int_rz(float x) { return fv::convert<int>(x); }
  inline int __float2int_rn(float x) { return __float2int_rz(rintf(x)); }
  inline int __float2int_rd(float x) { return __float2int_rz(floorf(x)); }
  inline int __float2int_ru(float x) { return __float2int_rz(ceilf(x)); }
  inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
  inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
  inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
  inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
  inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
  inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

  inline int __mulhi(int x, int y) { return int(fv::i64(x) * y >> 32); }
  inline unsigned __umulhi(unsigned x, unsigned y) { return unsigned(fv::u64(x) * y >> 32); }
  inline fv::i64 __mul64hi(fv::i64 x, fv::i64 y) { return fv::i64(__int128(x) * y >> 64); }
  inline fv::u64 __umul64hi(fv::u64 x, fv::u64 y) { return fv::multiply_high(x, y); }
  inline fv::u64 __brevll(fv::u64 x) {
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    return __builtin_bswap64((x & 0x0F0F0F0F0F0F0F0F) << 4 | (x >> 4 & 0x0F0F0F0F0F0F0F0F));
  }
  inline unsigned __brev(unsigned x) { return unsigned(__brevll(x) >> 32); }

  template <class T>
  T __ldg(const T* address) {
    return *address;
  }
  inline void* memcpy(void* to, const void* from, fv::u64 bytes) { return __builtin_memcpy(to, from, bytes); }
  inline void* memset(void* to, int value, fv::u64 bytes) { return __builtin_memset(to, value, bytes); }

}  // namespace fv_text

#endif
