#pragma once

// Running results. `op(earlier, later)` must be associative, and all but `cumsum` keep the element type.

#include "fusevec/reduce.hpp"

namespace fusevec {

/// Element i combines `x[0]` to `x[i]`.
template <class T, class Op = std::plus<>>
Expr<T> inclusive_scan(Expr<T> x, Op op = {}) {
  return detail::wrap<Expr<T>>(
      detail::inclusive_scan(detail::fields_of(std::move(x)), detail::traced_operator<T>(op)));
}

/// Element i combines `init` and `x[0]` to `x[i]`.
template <class T, class Op, detail::SingleOperand Init = T>
Expr<T> inclusive_scan(Expr<T> x, Op op, Init init) {
  return detail::wrap<Expr<T>>(detail::inclusive_scan_from(
      detail::fields_of(std::move(x)), detail::single_as<T, detail::Fit::Init>(std::move(init)),
      detail::traced_operator<T>(op)));
}

/// Element i combines `init`, by default zero, and the elements before `x[i]`.
template <class T, class Init = T, class Op = std::plus<>>
Expr<T> exclusive_scan(Expr<T> x, Init init = {}, Op op = {}) {
  return detail::wrap<Expr<T>>(detail::exclusive_scan(
      detail::fields_of(std::move(x)), detail::single_as<T, detail::Fit::Init>(std::move(init)),
      detail::traced_operator<T>(op)));
}

/// The running sum, in the type of `sum`. Above rank 1 it is flat.
template <class T>
Expr<detail::accumulator_t<T>> cumsum(Expr<T> x) {
  using R = detail::accumulator_t<T>;
  return fusevec::inclusive_scan(detail::wrap<Expr<R>>(detail::flatten({detail::node_as<R>(std::move(x))})));
}

/// An inclusive scan that starts again wherever a key differs from the one before.
template <class K, class T, class Op = std::plus<>, class Equal = std::equal_to<>>
Expr<T> inclusive_scan_by_key(Expr<K> keys, Expr<T> values, Op op = {}, Equal equal = {}) {
  return detail::wrap<Expr<T>>(
      detail::inclusive_scan_by_key(detail::fields_of(std::move(keys)), detail::fields_of(std::move(values)),
                                    detail::traced_operator<T>(op), detail::traced_test<K, K>(equal)));
}

/// An exclusive scan that starts again from `init` wherever a key differs from the one before.
template <class K, class T, class Init = T, class Op = std::plus<>, class Equal = std::equal_to<>>
Expr<T> exclusive_scan_by_key(Expr<K> keys, Expr<T> values, Init init = {}, Op op = {}, Equal equal = {}) {
  return detail::wrap<Expr<T>>(
      detail::exclusive_scan_by_key(detail::fields_of(std::move(keys)), detail::fields_of(std::move(values)),
                                    detail::single_as<T, detail::Fit::Init>(std::move(init)),
                                    detail::traced_operator<T>(op), detail::traced_test<K, K>(equal)));
}

}  // namespace fusevec
