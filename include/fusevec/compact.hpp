#pragma once

// Arrays whose length depends on data. A `test` is a mask, or a predicate on the elements of `x`.

#include "fusevec/operators.hpp"

namespace fusevec {

/// The elements that pass `test`, in order.
template <class T, class Test>
Expr<T> filter(Expr<T> x, Test test) {
  detail::Ref mask = detail::mask_node(x, std::move(test));
  return detail::wrap<Expr<T>>(detail::filter(detail::fields_of(std::move(x)), std::move(mask)));
}

/// The true positions.
template <class T>
Expr<Index> nonzero(Expr<T> mask) {
  return detail::wrap<Expr<Index>>(detail::nonzero(detail::mask_node(std::move(mask))));
}
template <class T, class Predicate>
requires(!detail::ArrayOperand<Predicate>) Expr<Index> nonzero(Expr<T> x, Predicate predicate) {
  return detail::wrap<Expr<Index>>(detail::nonzero(detail::mask_node(std::move(x), std::move(predicate))));
}

/// The elements that pass `test` and then the others, each in order; and how many passed.
template <class T, class Test>
std::pair<Expr<T>, Val<Index>> partition(Expr<T> x, Test test) {
  detail::Ref mask = detail::mask_node(x, std::move(test));
  auto [fields, passed] = detail::partition(detail::fields_of(std::move(x)), std::move(mask));
  return {detail::wrap<Expr<T>>(std::move(fields)), detail::wrap<Val<Index>>(std::move(passed))};
}

/// Each `x[i]`, `counts[i]` times.
template <class T, class N>
Expr<T> repeat(Expr<T> x, Expr<N> counts) {
  static_assert(detail::Integral<N>,
                "fusevec: the counts of repeat are integers: write fv::cast<fv::Index>(counts)");
  return detail::wrap<Expr<T>>(
      detail::repeat_each(detail::fields_of(std::move(x)), detail::node_as<Index>(std::move(counts))));
}

/// The first element of each run of adjacent equal ones.
template <class T, class Equal = std::equal_to<>>
Expr<T> unique(Expr<T> x, Equal equal = {}) {
  return detail::wrap<Expr<T>>(
      detail::unique(detail::fields_of(std::move(x)), detail::traced_test<T, T>(equal)));
}

/// The first key and value of each run of adjacent equal keys.
template <class K, class T, class Equal = std::equal_to<>>
std::pair<Expr<K>, Expr<T>> unique_by_key(Expr<K> keys, Expr<T> values, Equal equal = {}) {
  return detail::wrap_pair<K, T>(detail::unique_by_key(detail::fields_of(std::move(keys)),
                                                       detail::fields_of(std::move(values)),
                                                       detail::traced_test<K, K>(equal)));
}

/// The first key of each run of adjacent equal keys, and the run's values combined by `op`.
template <class K, class T, class Op = std::plus<>, class Equal = std::equal_to<>>
std::pair<Expr<K>, Expr<T>> reduce_by_key(Expr<K> keys, Expr<T> values, Op op = {}, Equal equal = {}) {
  return detail::wrap_pair<K, T>(
      detail::reduce_by_key(detail::fields_of(std::move(keys)), detail::fields_of(std::move(values)),
                            detail::traced_operator<T>(op), detail::traced_test<K, K>(equal)));
}

/// The first element and the length of each run of adjacent equal ones.
template <class T, class Equal = std::equal_to<>>
std::pair<Expr<T>, Expr<Index>> run_lengths(Expr<T> x, Equal equal = {}) {
  auto [values, counts] =
      detail::run_lengths(detail::fields_of(std::move(x)), detail::traced_test<T, T>(equal));
  return {detail::wrap<Expr<T>>(std::move(values)), detail::wrap<Expr<Index>>(std::move(counts))};
}

}  // namespace fusevec
