#pragma once

// From an array to one lazy value.

#include "fusevec/operators.hpp"

namespace fusevec {

namespace detail {

/// `x` in the type R, for a sum.
template <class R, class T>
Ref addends(Expr<T> x) {
  static_assert(Number<T>, "fusevec: records have no sum: take a field, or write fv::reduce(x, init, op)");
  return detail::node_as<R>(std::move(x));
}

template <class T>
Fields ordered_fields(Expr<T> x) {
  detail::check_ordered<T>();
  return detail::fields_of(std::move(x));
}

}  // namespace detail

/// Combines `init` and the elements by `op(earlier, later)`, which must be associative. It keeps the type T.
template <class T, class Init = T, class Op = std::plus<>>
Val<T> reduce(Expr<T> x, Init init = {}, Op op = {}) {
  return detail::wrap<Val<T>>(detail::reduce(detail::fields_of(std::move(x)),
                                             detail::single_as<T, detail::Fit::Init>(std::move(init)),
                                             detail::traced_operator<T>(op)));
}

namespace qualified {

/// The elements alone combined by `op`, which then needs no identity; or `fallback` if there are none.
template <class T, class Fallback = T, class Op = std::plus<>>
Val<T> reduce_or(Expr<T> x, Fallback fallback, Op op = {}) {
  return detail::wrap<Val<T>>(detail::reduce_or(detail::fields_of(std::move(x)),
                                                detail::single_as<T, detail::Fit::Init>(std::move(fallback)),
                                                detail::traced_operator<T>(op)));
}

}  // namespace qualified

/// The sum: in 64 bits for `bool` and integers, and as `float` for 16-bit floats.
template <class T>
Val<detail::accumulator_t<T>> sum(Expr<T> x) {
  using R = detail::accumulator_t<T>;
  return detail::wrap<Val<R>>(detail::sum(detail::addends<R>(std::move(x))));
}

/// The product, in the type of `sum`.
template <class T>
Val<detail::accumulator_t<T>> product(Expr<T> x) {
  using R = detail::accumulator_t<T>;
  return detail::wrap<Val<R>>(detail::product(detail::addends<R>(std::move(x))));
}

/// The sum of `x[i] * y[i]`, with no conjugate, each product in the type of `sum`.
template <class T, class U>
auto dot(Expr<T> x, Expr<U> y) {
  using R = detail::accumulator_t<detail::common_t<Expr<T>, Expr<U>>>;
  return detail::wrap<Val<R>>(
      detail::dot(detail::addends<R>(std::move(x)), detail::addends<R>(std::move(y))));
}

/// The mean: `double` for integers, and NaN for no elements.
template <class T>
Val<detail::mean_t<T>> mean(Expr<T> x) {
  return detail::wrap<Val<detail::mean_t<T>>>(detail::mean(detail::addends<T>(std::move(x))));
}

/// The population variance, in the type of `mean`. That of complex numbers is real.
template <class T>
Val<detail::part_t<detail::mean_t<T>>> variance(Expr<T> x) {
  using R = detail::mean_t<T>;
  return detail::wrap<Val<detail::part_t<R>>>(detail::variance(detail::addends<T>(std::move(x))));
}

/// The smallest element, or NaN if there is one. An empty array is a `ValueError`.
template <class T>
Val<T> min(Expr<T> x) {
  return detail::wrap<Val<T>>(detail::extreme(detail::Op::Minimum, detail::ordered_fields(std::move(x))));
}

/// The largest element, or NaN if there is one. An empty array is a `ValueError`.
template <class T>
Val<T> max(Expr<T> x) {
  return detail::wrap<Val<T>>(detail::extreme(detail::Op::Maximum, detail::ordered_fields(std::move(x))));
}

template <class A, class B>
requires detail::Operands<A, B> detail::Lazy<detail::element_t<A>, A, B> min(A, B) {
  static_assert(detail::never<A>,
                "fusevec: min reduces one array: for the smaller of two, write fv::minimum(a, b)");
  return {};
}
template <class A, class B>
requires detail::Operands<A, B> detail::Lazy<detail::element_t<A>, A, B> max(A, B) {
  static_assert(detail::never<A>,
                "fusevec: max reduces one array: for the larger of two, write fv::maximum(a, b)");
  return {};
}

/// The position of the first NaN, else of the first smallest element.
template <class T>
Val<Index> argmin(Expr<T> x) {
  return detail::wrap<Val<Index>>(
      detail::extreme_position(detail::Op::Minimum, detail::ordered_fields(std::move(x))));
}

/// The position of the first NaN, else of the first largest element.
template <class T>
Val<Index> argmax(Expr<T> x) {
  return detail::wrap<Val<Index>>(
      detail::extreme_position(detail::Op::Maximum, detail::ordered_fields(std::move(x))));
}

// Each of these takes `(mask)` or `(x, predicate)`.
#define FUSEVEC_OF_MASK(name, Result)                                                                      \
  template <class T>                                                                                       \
  Val<Result> name(Expr<T> mask) {                                                                         \
    return detail::wrap<Val<Result>>(detail::name(detail::mask_node(std::move(mask))));                    \
  }                                                                                                        \
  template <class T, class Predicate>                                                                      \
  requires(!detail::ArrayOperand<Predicate>) Val<Result> name(Expr<T> x, Predicate predicate) {            \
    return detail::wrap<Val<Result>>(detail::name(detail::mask_node(std::move(x), std::move(predicate)))); \
  }

/// How many are true.
FUSEVEC_OF_MASK(count, Index)
/// Whether one is true.
FUSEVEC_OF_MASK(any, bool)
/// Whether none is false.
FUSEVEC_OF_MASK(all, bool)
/// The first true position, else the length.
FUSEVEC_OF_MASK(find, Index)
/// Whether no true one follows a false one.
FUSEVEC_OF_MASK(is_partitioned, bool)
/// The first false position, else the length.
FUSEVEC_OF_MASK(partition_point, Index)
#undef FUSEVEC_OF_MASK

/// Whether `sort` would leave it as it is.
template <class T, class Less = std::less<>>
Val<bool> is_sorted(Expr<T> x, Less less = {}) {
  return detail::wrap<Val<bool>>(
      detail::is_sorted(detail::fields_of(std::move(x)), detail::ordering<T>(less)));
}

/// The length of the longest sorted beginning.
template <class T, class Less = std::less<>>
Val<Index> is_sorted_until(Expr<T> x, Less less = {}) {
  return detail::wrap<Val<Index>>(
      detail::is_sorted_until(detail::fields_of(std::move(x)), detail::ordering<T>(less)));
}

}  // namespace fusevec
