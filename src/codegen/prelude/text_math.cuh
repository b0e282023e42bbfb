// Users' text is compiled inside namespace fv_text, where these overloads hide each compiler's own. So a call
// picks the same function on every device.

namespace fv_text {

namespace fusevec = ::fv;
using fv::Index;
using half = fv::half;
using __half = fv::half;
using __nv_bfloat16 = fv::bfloat16;
FV_INLINE float __half2float(half x) { return x; }
FV_INLINE half __float2half(float x) { return x; }
FV_INLINE float __bfloat162float(fv::bfloat16 x) { return x; }
FV_INLINE fv::bfloat16 __float2bfloat16(float x) { return x; }

// Whether arithmetic on these gives a float. Integers alone count as double, as in <cmath>.
template <class... Ts>
constexpr bool gives_float = fv::same_type<decltype((0 + ... + Ts())), float>;

#define FV_OVERLOAD(name)                                              \
  template <class... Ts, class = decltype((0.0 + ... + double(Ts())))> \
  FV_INLINE auto name(Ts... xs) {                                      \
    if constexpr (gives_float<Ts...>) {                                \
      return ::name##f(float(xs)...);                                  \
    } else {                                                           \
      return ::name(double(xs)...);                                    \
    }                                                                  \
  }
// clang-format off
#define FV_EACH_OVERLOAD(each)                                                                                   \
  each(sqrt) each(rsqrt) each(cbrt) each(hypot) each(pow) each(exp) each(exp2) each(exp10) each(expm1) each(log)   \
  each(log2) each(log10) each(log1p) each(sin) each(cos) each(tan) each(asin) each(acos) each(atan) each(atan2)    \
  each(sinh) each(cosh) each(tanh) each(asinh) each(acosh) each(atanh) each(erf) each(erfc) each(tgamma)           \
  each(lgamma) each(fabs) each(floor) each(ceil) each(trunc) each(round) each(rint) each(nearbyint) each(lround)   \
  each(llround) each(fmod) each(remainder) each(copysign) each(nextafter) each(fmin) each(fmax) each(fdim) each(fma)
// clang-format on
FV_EACH_OVERLOAD(FV_OVERLOAD)

FV_INLINE bool isnan(double x) { return x != x; }
FV_INLINE bool isinf(double x) { return fv::is_infinite(x); }
FV_INLINE bool isfinite(double x) { return fv::is_finite(x); }
FV_INLINE bool signbit(double x) { return fv::sign_bit(x); }

// As CUDA's, these take mixed types and pass over a NaN.
template <class A, class B, class T = decltype(A() + B())>
FV_INLINE constexpr T min(A a, B b) {
  return T(b) < T(a) || a != a ? T(b) : T(a);
}
template <class A, class B, class T = decltype(A() + B())>
FV_INLINE constexpr T max(A a, B b) {
  return T(a) < T(b) || a != a ? T(b) : T(a);
}
template <class T, class = decltype(double(T()))>
FV_INLINE auto abs(T x) {
  if constexpr (fv::is_real<decltype(+x)>) {
    return fabs(x);
  } else {
    return x < 0 ? -x : +x;
  }
}
FV_INLINE long labs(long x) { return x < 0 ? -x : x; }
FV_INLINE long long llabs(long long x) { return x < 0 ? -x : x; }

}  // namespace fv_text
