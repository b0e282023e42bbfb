// The part of namespace std that users' text can name.

namespace fv_text {

using int8_t = fv::i8;
using int16_t = fv::i16;
using int32_t = fv::i32;
using int64_t = fv::i64;
using uint8_t = fv::u8;
using uint16_t = fv::u16;
using uint32_t = fv::u32;
using uint64_t = fv::u64;
using size_t = decltype(sizeof 0);
using ptrdiff_t = long;
using intptr_t = long;
using uintptr_t = size_t;

namespace std {

#define FV_USING(name) using fv_text::name;
// clang-format off
FV_USING(int8_t) FV_USING(int16_t) FV_USING(int32_t) FV_USING(int64_t) FV_USING(uint8_t) FV_USING(uint16_t)
FV_USING(uint32_t) FV_USING(uint64_t) FV_USING(size_t) FV_USING(ptrdiff_t) FV_USING(intptr_t) FV_USING(uintptr_t)
FV_USING(isnan) FV_USING(isinf) FV_USING(isfinite) FV_USING(signbit) FV_USING(min) FV_USING(max) FV_USING(abs)
FV_EACH_OVERLOAD(FV_USING)

template <class T>
FV_INLINE constexpr T clamp(T x, T low, T high) {
  // clang-format on
  return x < low ? low : high < x ? high : x;
}

template <class T>
FV_INLINE void swap(T& a, T& b) {
  const T first = a;
  a = b;
  b = first;
}

template <class T>
struct numeric_limits {
  static constexpr bool single = fv::same_type<T, float>;

  static constexpr T max() {
    if constexpr (fv::is_real<T>) {
      return single ? FLT_MAX : DBL_MAX;
    } else {
      return fv::highest<T>;
    }
  }
  static constexpr T lowest() { return fv::is_real<T> ? -max() : fv::is_signed<T> ? -max() - 1 : 0; }
  static constexpr T min() { return fv::is_real<T> ? T(single ? FLT_MIN : DBL_MIN) : lowest(); }
  static constexpr T epsilon() { return T(single ? FLT_EPSILON : DBL_EPSILON); }
  static T infinity() { return fv::is_real<T> ? T(INFINITY) : T(0); }
  static T quiet_NaN() { return fv::is_real<T> ? T(NAN) : T(0); }
};

// Its constructors leave it fit for __shared__ variables.
template <class T>
struct complex {
  using value_type = T;
  T re, im;

  complex() = default;
  constexpr complex(T real, T imaginary = 0) : re(real), im(imaginary) {}
  template <class U>
  constexpr explicit complex(complex<U> other) : re(other.re), im(other.im) {}

  constexpr T real() const { return re; }
  constexpr T imag() const { return im; }
  void real(T value) { re = value; }
  void imag(T value) { im = value; }

  friend complex operator-(complex a) { return {-a.re, -a.im}; }
  friend complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
  friend complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
  friend complex operator*(complex a, T b) { return {a.re * b, a.im * b}; }
  friend complex operator*(T a, complex b) { return b * a; }
  friend complex operator*(complex a, complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend complex operator/(complex a, T b) { return {a.re / b, a.im / b}; }
  friend complex operator/(complex a, complex b) {
    // Scaled, so that the squares neither overflow nor vanish.
    const T scale = fmax(fabs(b.re), fabs(b.im));
    b = b / scale;
    return a / scale * complex(b.re, -b.im) / (b.re * b.re + b.im * b.im);
  }
  friend bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
  friend bool operator!=(complex a, complex b) { return !(a == b); }
  complex& operator+=(complex other) { return *this = *this + other; }
  complex& operator-=(complex other) { return *this = *this - other; }
  complex& operator*=(complex other) { return *this = *this * other; }
  complex& operator/=(complex other) { return *this = *this / other; }
};

// clang-format off
template <class T> T real(complex<T> z) { return z.re; }
template <class T> T imag(complex<T> z) { return z.im; }
template <class T> T norm(complex<T> z) { return z.re * z.re + z.im * z.im; }
template <class T> T abs(complex<T> z) { return hypot(z.re, z.im); }
template <class T> T arg(complex<T> z) { return atan2(z.im, z.re); }
template <class T> complex<T> conj(complex<T> z) { return {z.re, -z.im}; }
template <class T> complex<T> polar(T length, T angle) { return {length * cos(angle), length * sin(angle)}; }
template <class T> complex<T> exp(complex<T> z) { return polar(exp(z.re), z.im); }
template <class T> complex<T> log(complex<T> z) { return {log(abs(z)), arg(z)}; }
// clang-format on

template <class T>
complex<T> sqrt(complex<T> z) {
  const T larger = sqrt((abs(z) + fabs(z.re)) / 2), smaller = larger == 0 ? 0 : fabs(z.im) / (2 * larger);
  return {z.re < 0 ? smaller : larger, copysign(z.re < 0 ? larger : smaller, z.im)};
}

}  // namespace std
}  // namespace fv_text
