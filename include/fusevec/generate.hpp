#pragma once

// Arrays made from nothing. Each `n` is a host integer or a Val of one.

#include "fusevec/elementwise.hpp"

namespace fusevec {

namespace detail {

/// T if the caller named one, else Deduced.
template <class T, class Deduced>
using named_or = std::conditional_t<std::is_void_v<T>, Deduced, T>;

}  // namespace detail

/// `n` copies of `value`, of its own type unless T is named.
template <class T = void, detail::Operand X = T>
auto full(detail::Count n, X value) {
  using R = detail::named_or<T, detail::element_t<X>>;
  return detail::wrap<Expr<R>>(
      detail::full(std::move(n.ref), detail::single_as<R, detail::Fit::Widen>(std::move(value))));
}

/// `n` elements whose every field is zero.
template <class T>
Expr<T> zeros(detail::Count n) {
  return fusevec::full(std::move(n), Val<T>{});
}

/// 0, 1, ..., n - 1.
template <class T = Index>
Expr<T> iota(detail::Count n) {
  return fusevec::cast<T>(detail::wrap<Expr<Index>>(detail::iota(std::move(n.ref))));
}

/// Element i is `start + i * step`.
template <class T = void, detail::Operand Start, detail::Operand Step>
auto sequence(detail::Count n, Start start, Step step) {
  using R = detail::named_or<T, detail::arithmetic_t<detail::common_t<Start, Step>>>;
  static_assert(detail::Number<R>, "fusevec: sequence takes numbers: for records, write fv::tabulate(n, f)");
  return detail::wrap<Expr<R>>(detail::sequence(
      std::move(n.ref), std::move(detail::single_as<R, detail::Fit::Widen>(std::move(start))[0]),
      std::move(detail::single_as<R, detail::Fit::Widen>(std::move(step))[0])));
}
template <class T = void, detail::Operand Start>
auto sequence(detail::Count n, Start start) {
  using Step = std::conditional_t<detail::Number<detail::element_t<Start>>, detail::element_t<Start>, int>;
  return fusevec::sequence<T>(std::move(n), std::move(start), fusevec::literal(Step(1)));
}

/// `n` evenly spaced numbers from `first` to `last`, both included. Integer ends give `double`.
template <class T = void, detail::Operand First, detail::Operand Last>
auto linspace(First first, Last last, detail::Count n) {
  using R = detail::named_or<T, detail::floating_t<detail::common_t<First, Last>>>;
  static_assert(
      detail::Floating<R>,
      "fusevec: linspace gives real floating numbers: for others, write fv::sequence(n, start, step)");
  return detail::wrap<Expr<R>>(detail::linspace(
      std::move(detail::single_as<R, detail::Fit::Widen>(std::move(first))[0]),
      std::move(detail::single_as<R, detail::Fit::Widen>(std::move(last))[0]), std::move(n.ref)));
}

/// Element i is `f(i)`, where `i` is a `Val<Index>`.
template <class F>
auto tabulate(detail::Count n, F f) {
  using R = detail::result_t<F, Index>;
  return detail::wrap<Expr<R>>(
      detail::tabulate(std::move(n.ref), detail::traced<R, detail::Fit::Cast, Index>(f)));
}

}  // namespace fusevec
