#pragma once

// Element-wise functions. Those of <cmath> keep their names and meaning, and take integers as `double`.

#include <cmath>

#include "fusevec/elementwise.hpp"

namespace fusevec {

// On host numbers alone they are the standard library's, so that one formula serves both.
using std::abs, std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::cbrt,
    std::ceil, std::copysign, std::cos, std::cosh, std::erf, std::erfc, std::exp, std::exp2, std::expm1,
    std::fabs, std::fdim, std::floor, std::fma, std::fmax, std::fmin, std::fmod, std::hypot, std::isfinite,
    std::isinf, std::isnan, std::lgamma, std::log, std::log10, std::log1p, std::log2, std::nearbyint,
    std::nextafter, std::pow, std::remainder, std::rint, std::round, std::signbit, std::sin, std::sinh,
    std::sqrt, std::tan, std::tanh, std::tgamma, std::trunc;

#define FUSEVEC_UNARY(name, op, takes, result)                                             \
  template <detail::Handle X>                                                              \
  auto name(X x) {                                                                         \
    using T = detail::floating_t<detail::element_t<X>>;                                    \
    return detail::operate<detail::Takes::takes, T, result>(detail::Op::op, std::move(x)); \
  }

FUSEVEC_UNARY(sqrt, Sqrt, Numbers, T)
FUSEVEC_UNARY(exp, Exp, Numbers, T)
FUSEVEC_UNARY(log, Log, Numbers, T)
FUSEVEC_UNARY(sin, Sin, Numbers, T)
FUSEVEC_UNARY(cos, Cos, Numbers, T)
FUSEVEC_UNARY(tan, Tan, Numbers, T)
FUSEVEC_UNARY(sinh, Sinh, Numbers, T)
FUSEVEC_UNARY(cosh, Cosh, Numbers, T)
FUSEVEC_UNARY(tanh, Tanh, Numbers, T)
FUSEVEC_UNARY(log10, Log10, Numbers, T)
FUSEVEC_UNARY(rsqrt, Rsqrt, Numbers, T)
FUSEVEC_UNARY(cbrt, Cbrt, Reals, T)
FUSEVEC_UNARY(exp2, Exp2, Reals, T)
FUSEVEC_UNARY(expm1, Expm1, Reals, T)
FUSEVEC_UNARY(log2, Log2, Reals, T)
FUSEVEC_UNARY(log1p, Log1p, Reals, T)
FUSEVEC_UNARY(asin, Asin, Reals, T)
FUSEVEC_UNARY(acos, Acos, Reals, T)
FUSEVEC_UNARY(atan, Atan, Reals, T)
FUSEVEC_UNARY(asinh, Asinh, Reals, T)
FUSEVEC_UNARY(acosh, Acosh, Reals, T)
FUSEVEC_UNARY(atanh, Atanh, Reals, T)
FUSEVEC_UNARY(erf, Erf, Reals, T)
FUSEVEC_UNARY(erfc, Erfc, Reals, T)
FUSEVEC_UNARY(tgamma, Tgamma, Reals, T)
FUSEVEC_UNARY(lgamma, Lgamma, Reals, T)
FUSEVEC_UNARY(fabs, Abs, Reals, T)
FUSEVEC_UNARY(floor, Floor, Reals, T)
FUSEVEC_UNARY(ceil, Ceil, Reals, T)
FUSEVEC_UNARY(trunc, Trunc, Reals, T)
FUSEVEC_UNARY(round, Round, Reals, T)
FUSEVEC_UNARY(rint, Rint, Reals, T)
FUSEVEC_UNARY(nearbyint, Rint, Reals, T)
FUSEVEC_UNARY(isnan, IsNan, Numbers, bool)
FUSEVEC_UNARY(isinf, IsInf, Numbers, bool)
FUSEVEC_UNARY(isfinite, IsFinite, Numbers, bool)
FUSEVEC_UNARY(signbit, SignBit, Reals, bool)
#undef FUSEVEC_UNARY

#define FUSEVEC_BINARY(name, op, takes)                                                          \
  template <class A, class B>                                                                    \
  requires detail::Operands<A, B>                                                                \
  auto name(A a, B b) {                                                                          \
    using T = detail::floating_t<detail::common_t<A, B>>;                                        \
    return detail::operate<detail::Takes::takes, T>(detail::Op::op, std::move(a), std::move(b)); \
  }

FUSEVEC_BINARY(pow, Pow, Numbers)
FUSEVEC_BINARY(atan2, Atan2, Reals)
FUSEVEC_BINARY(hypot, Hypot, Reals)
FUSEVEC_BINARY(fmod, Modulo, Reals)
FUSEVEC_BINARY(remainder, Remainder, Reals)
FUSEVEC_BINARY(fmin, Fmin, Reals)
FUSEVEC_BINARY(fmax, Fmax, Reals)
FUSEVEC_BINARY(copysign, CopySign, Reals)
FUSEVEC_BINARY(nextafter, NextAfter, Reals)
#undef FUSEVEC_BINARY

/// `a - b` where that is positive, else zero.
template <class A, class B>
requires detail::Operands<A, B>
auto fdim(A a, B b) {
  using T = detail::floating_t<detail::common_t<A, B>>;
  auto x = detail::wrap<detail::Lazy<T, A>>(detail::node_as<T>(std::move(a)));
  auto y = detail::wrap<detail::Lazy<T, B>>(detail::node_as<T>(std::move(b)));
  return fusevec::where(x <= y, Val<T>{}, x - y);
}

/// `a * b + c`, rounded once.
template <class A, class B, class C>
requires detail::Operands<A, B, C>
auto fma(A a, B b, C c) {
  using T = detail::arithmetic_t<detail::common_t<A, B, C>>;
  return detail::operate<detail::Takes::Reals, T>(detail::Op::Fma, std::move(a), std::move(b), std::move(c));
}

/// The magnitude. An integer keeps its type, and a complex number gives a real one.
template <detail::Handle X>
auto abs(X x) {
  using T = detail::arithmetic_t<detail::element_t<X>>;
  return detail::operate<detail::Takes::Numbers, T, detail::part_t<T>>(detail::Op::Abs, std::move(x));
}

/// `x * x`.
template <detail::Operand X>
auto square(X x) {
  X same = x;
  return std::move(x) * std::move(same);
}

/// The number of one bits, in the type of `x`.
template <detail::Handle X>
auto popcount(X x) {
  return detail::operate<detail::Takes::Integers, detail::arithmetic_t<detail::element_t<X>>>(
      detail::Op::Popcount, std::move(x));
}

/// The number of zero bits above the highest one, in the type of `x`.
template <detail::Handle X>
auto countl_zero(X x) {
  return detail::operate<detail::Takes::Integers, detail::arithmetic_t<detail::element_t<X>>>(
      detail::Op::CountlZero, std::move(x));
}

/// The real part. A real number is its own.
template <detail::Handle X>
auto real(X x) {
  using T = detail::element_t<X>;
  if constexpr (detail::Real<T>) {
    return detail::Lazy<T, X>(std::move(x));
  } else {
    return detail::operate<detail::Takes::Numbers, T, detail::part_t<T>>(detail::Op::Real, std::move(x));
  }
}

/// The imaginary part. That of a real number is zero.
template <detail::Handle X>
auto imag(X x) {
  using T = detail::element_t<X>;
  if constexpr (detail::Real<T>) {
    return fusevec::map(std::move(x), [](const Val<T>&) { return Val<T>{}; });
  } else {
    return detail::operate<detail::Takes::Numbers, T, detail::part_t<T>>(detail::Op::Imag, std::move(x));
  }
}

/// The complex conjugate. A real number is its own, and keeps its type.
template <detail::Handle X>
auto conj(X x) {
  using T = detail::element_t<X>;
  if constexpr (detail::Complex<T>) {
    return detail::wrap<detail::Lazy<T, X>>(detail::conjugate(detail::take(std::move(x))));
  } else {
    return fusevec::real(std::move(x));
  }
}

/// The squared magnitude of each element, as `std::norm`.
template <detail::Handle X>
auto norm(X x) {
  if constexpr (detail::Complex<detail::element_t<X>>) {
    auto imaginary = fusevec::imag(x);
    return fusevec::square(fusevec::real(std::move(x))) + fusevec::square(std::move(imaginary));
  } else {
    return fusevec::square(std::move(x));
  }
}

/// The phase angle, as `std::arg`.
template <detail::Handle X>
auto arg(X x) {
  auto imaginary = fusevec::imag(x);
  return fusevec::atan2(std::move(imaginary), fusevec::real(std::move(x)));
}

namespace qualified {

/// The remainder of a division that rounds down, so it has the sign of `b`.
/// For integers it is 0 where `b` is.
template <class A, class B>
requires detail::Operands<A, B>
auto mod(A a, B b) {
  using T = detail::arithmetic_t<detail::common_t<A, B>>;
  static_assert(detail::Real<T>, "fusevec: mod takes real numbers: pick a field or a part first");
  return detail::wrap<detail::Lazy<T, A, B>>(
      detail::floored_modulo(detail::node_as<T>(std::move(a)), detail::node_as<T>(std::move(b))));
}

/// A power of integers, which wraps. A negative exponent is a `ValueError`.
template <class A, class B>
requires detail::Operands<A, B>
auto ipow(A base, B exponent) {
  using T = detail::arithmetic_t<detail::common_t<A, B>>;
  static_assert(detail::Integer<T>, "fusevec: ipow takes integers: for floats, write fv::pow");
  return detail::wrap<detail::Lazy<T, A, B>>(
      detail::integer_power(detail::node_as<T>(std::move(base)), detail::node_as<T>(std::move(exponent))));
}

}  // namespace qualified
}  // namespace fusevec
