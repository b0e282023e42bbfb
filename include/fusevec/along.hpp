#pragma once

// Reductions, scans and sorts along axes. Types and NaN are as for the whole array: see reduce.hpp, scan.hpp
// and order.hpp. `axis` is by value where it must win against a predicate, an `op` or a `less`.

#include "fusevec/math.hpp"
#include "fusevec/reduce.hpp"

namespace fusevec {

template <class T, class Init = T, class Op>
Expr<T> reduce(Expr<T> x, Init init, Op op, const Axis& axis, KeepDims dims = {}) {
  return detail::wrap<Expr<T>>(detail::reduce(detail::fields_of(std::move(x)),
                                              detail::single_as<T, detail::Fit::Init>(std::move(init)),
                                              detail::traced_operator<T>(op), {axis, dims.keep}));
}

#define FUSEVEC_ALONG(name, Result, function, ...)                                                     \
  template <class T>                                                                                   \
  Expr<Result> name(Expr<T> x, Axis axis, KeepDims dims = {}) {                                        \
    return detail::wrap<Expr<Result>>(detail::function(__VA_ARGS__(std::move(x)), {axis, dims.keep})); \
  }

FUSEVEC_ALONG(sum, detail::accumulator_t<T>, sum, detail::addends<detail::accumulator_t<T>>)
FUSEVEC_ALONG(product, detail::accumulator_t<T>, product, detail::addends<detail::accumulator_t<T>>)
FUSEVEC_ALONG(mean, detail::mean_t<T>, mean, detail::addends<T>)
FUSEVEC_ALONG(variance, detail::part_t<detail::mean_t<T>>, variance, detail::addends<T>)
FUSEVEC_ALONG(min, T, extreme, detail::Op::Minimum, detail::ordered_fields)
FUSEVEC_ALONG(max, T, extreme, detail::Op::Maximum, detail::ordered_fields)
// Over several axes, a position counts through those axes in row-major order.
FUSEVEC_ALONG(argmin, Index, extreme_position, detail::Op::Minimum, detail::ordered_fields)
FUSEVEC_ALONG(argmax, Index, extreme_position, detail::Op::Maximum, detail::ordered_fields)
FUSEVEC_ALONG(count, Index, count, detail::mask_node)
FUSEVEC_ALONG(any, bool, any, detail::mask_node)
FUSEVEC_ALONG(all, bool, all, detail::mask_node)
#undef FUSEVEC_ALONG

template <class T, class Op>
Expr<T> inclusive_scan(Expr<T> x, Op op, const Axis& axis) {
  return detail::wrap<Expr<T>>(detail::inclusive_scan(
      detail::fields_of(std::move(x)), detail::traced_operator<T>(op), axis, "inclusive_scan"));
}
template <class T>
Expr<T> inclusive_scan(Expr<T> x, Axis axis) {
  return fusevec::inclusive_scan(std::move(x), std::plus<>{}, axis);
}

template <class T, class Init = T, class Op>
Expr<T> exclusive_scan(Expr<T> x, Init init, Op op, const Axis& axis) {
  return detail::wrap<Expr<T>>(detail::exclusive_scan(
      detail::fields_of(std::move(x)), detail::single_as<T, detail::Fit::Init>(std::move(init)),
      detail::traced_operator<T>(op), axis));
}
template <class T, class Init = T>
Expr<T> exclusive_scan(Expr<T> x, Init init, Axis axis) {
  return fusevec::exclusive_scan(std::move(x), std::move(init), std::plus<>{}, axis);
}

template <class T>
Expr<detail::accumulator_t<T>> cumsum(Expr<T> x, const Axis& axis) {
  using R = detail::accumulator_t<T>;
  std::plus<> add;
  return detail::wrap<Expr<R>>(detail::inclusive_scan({detail::addends<R>(std::move(x))},
                                                      detail::traced_operator<R>(add), axis, "cumsum"));
}

template <class T, class Less>
Expr<T> sort(Expr<T> x, Less less, const Axis& axis) {
  return detail::wrap<Expr<T>>(
      detail::sort(detail::fields_of(std::move(x)), detail::ordering<T>(less), axis));
}
template <class T>
Expr<T> sort(Expr<T> x, Axis axis) {
  return fusevec::sort(std::move(x), std::less<>{}, axis);
}

/// The positions along the axis: `take_along(x, argsort(x, axis), axis)` is `sort(x, axis)`.
template <class T, class Less>
Expr<Index> argsort(Expr<T> x, Less less, const Axis& axis) {
  return detail::wrap<Expr<Index>>(
      detail::argsort(detail::fields_of(std::move(x)), detail::ordering<T>(less), axis));
}
template <class T>
Expr<Index> argsort(Expr<T> x, Axis axis) {
  return fusevec::argsort(std::move(x), std::less<>{}, axis);
}

namespace detail {

/// `x` in the type of `mean`, for a sum of exponentials.
template <class T>
Ref exponents(Expr<T> x) {
  static_assert(Real<T>, "fusevec: softmax and logsumexp take real numbers: pick a field or a part first");
  return detail::node_as<mean_t<T>>(std::move(x));
}

}  // namespace detail

namespace qualified {

/// The square root of `variance`.
template <class T>
auto stddev(Expr<T> x) {
  return fusevec::sqrt(fusevec::variance(std::move(x)));
}
template <class T>
auto stddev(Expr<T> x, const Axis& axis, KeepDims dims = {}) {
  return fusevec::sqrt(fusevec::variance(std::move(x), axis, dims));
}

/// `log(sum(exp(x)))` without overflow, in the type of `mean`.
template <class T>
Val<detail::mean_t<T>> logsumexp(Expr<T> x) {
  return detail::wrap<Val<detail::mean_t<T>>>(detail::logsumexp(detail::exponents(std::move(x))));
}
template <class T>
Expr<detail::mean_t<T>> logsumexp(Expr<T> x, const Axis& axis, KeepDims dims = {}) {
  return detail::wrap<Expr<detail::mean_t<T>>>(
      detail::logsumexp(detail::exponents(std::move(x)), {axis, dims.keep}));
}

/// `exp(x) / sum(exp(x))` without overflow, in the type of `exp`. 16-bit floats are rounded once, at the end.
template <class T>
Expr<detail::floating_t<T>> softmax(Expr<T> x, const Axis& axis) {
  return fusevec::cast<detail::floating_t<T>>(
      detail::wrap<Expr<detail::mean_t<T>>>(detail::softmax(detail::exponents(std::move(x)), axis)));
}

/// The logarithm of `softmax`, which stays finite where that is zero.
template <class T>
Expr<detail::floating_t<T>> log_softmax(Expr<T> x, const Axis& axis) {
  return fusevec::cast<detail::floating_t<T>>(
      detail::wrap<Expr<detail::mean_t<T>>>(detail::log_softmax(detail::exponents(std::move(x)), axis)));
}

/// Whether `abs(a - b) <= absolute + relative * abs(b)` everywhere.
/// Equal infinities are close, and NaN is not.
template <class A, class B>
requires detail::Operands<A, B> Val<bool> allclose(A a, B b, double relative = 1e-5, double absolute = 1e-8) {
  using T = detail::mean_t<detail::common_t<A, B>>;
  const auto left = fusevec::cast<T>(std::move(a));
  const auto right = fusevec::cast<T>(std::move(b));
  auto close = left == right || (fusevec::isfinite(right) &&
                                 fusevec::abs(left - right) <= absolute + relative * fusevec::abs(right));
  if constexpr (detail::ArrayOperand<decltype(close)>) {
    return fusevec::all(std::move(close));
  } else {
    return close;
  }
}

}  // namespace qualified
}  // namespace fusevec
