// The math library as CUDA has it built in, for kernels that the host compiler builds.
#ifndef __CUDA_ARCH__

// g++ calls libmvec's vector versions of the functions that are marked so.
#if FUSEVEC_VECTOR_MATH >= 1 && !defined(__clang__)
#define FV_VECTOR_1 __attribute__((simd("notinbranch")))
#else
#define FV_VECTOR_1
#endif
#if FUSEVEC_VECTOR_MATH >= 2
#define FV_VECTOR_2 FV_VECTOR_1
#else
#define FV_VECTOR_2
#endif

#define FV_MATH_1(vector, name)                                \
  vector __attribute__((const)) float name##f(float) noexcept; \
  vector __attribute__((const)) double name(double) noexcept;
#define FV_MATH_2(vector, name)                                       \
  vector __attribute__((const)) float name##f(float, float) noexcept; \
  vector __attribute__((const)) double name(double, double) noexcept;

// clang-format off
extern "C" {
FV_MATH_1(FV_VECTOR_1, exp) FV_MATH_1(FV_VECTOR_1, log) FV_MATH_1(FV_VECTOR_1, sin) FV_MATH_1(FV_VECTOR_1, cos)
FV_MATH_2(FV_VECTOR_1, pow)
FV_MATH_1(FV_VECTOR_2, exp2) FV_MATH_1(FV_VECTOR_2, expm1) FV_MATH_1(FV_VECTOR_2, log2)
FV_MATH_1(FV_VECTOR_2, log10) FV_MATH_1(FV_VECTOR_2, log1p) FV_MATH_1(FV_VECTOR_2, cbrt)
FV_MATH_1(FV_VECTOR_2, tan) FV_MATH_1(FV_VECTOR_2, asin) FV_MATH_1(FV_VECTOR_2, acos) FV_MATH_1(FV_VECTOR_2, atan)
FV_MATH_1(FV_VECTOR_2, sinh) FV_MATH_1(FV_VECTOR_2, cosh) FV_MATH_1(FV_VECTOR_2, tanh)
FV_MATH_1(FV_VECTOR_2, asinh) FV_MATH_1(FV_VECTOR_2, acosh) FV_MATH_1(FV_VECTOR_2, atanh)
FV_MATH_1(FV_VECTOR_2, erf) FV_MATH_1(FV_VECTOR_2, erfc) FV_MATH_2(FV_VECTOR_2, atan2) FV_MATH_2(FV_VECTOR_2, hypot)
FV_MATH_1(, sqrt) FV_MATH_1(, fabs) FV_MATH_1(, floor) FV_MATH_1(, ceil) FV_MATH_1(, trunc) FV_MATH_1(, round)
FV_MATH_1(, rint) FV_MATH_1(, tgamma) FV_MATH_1(, lgamma)
FV_MATH_2(, fmod) FV_MATH_2(, remainder) FV_MATH_2(, copysign) FV_MATH_2(, nextafter) FV_MATH_2(, fmin) FV_MATH_2(, fmax)
float fmaf(float, float, float) noexcept;
double fma(double, double, double) noexcept;
}
// clang-format on

inline float rsqrtf(float a) { return 1.0F / sqrtf(a); }
inline double rsqrt(double a) { return 1.0 / sqrt(a); }

#endif
