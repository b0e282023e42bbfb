#pragma once

// Stable sorts and merges, and searches. With `std::less` or `std::greater`, NaN goes last and -0 equals 0.

#include "fusevec/operators.hpp"

namespace fusevec {

namespace detail {

/// The type that a search compares in: the elements' own, unless the needles have a wider one.
template <class T, class Needles>
constexpr auto search_type() {
  if constexpr (Handle<Needles> && Number<T>) {
    using U = element_t<Needles>;
    if constexpr (!HostOperand<Needles> && ((Integral<T> && Integral<U>) || (Floating<T> && Floating<U>)) &&
                  !MixedSigns<T, U>) {
      return detail::promote<T, U>();
    } else {
      return Is<T>{};
    }
  } else {
    return Is<T>{};
  }
}

template <class R, class T, class Needles, class Less>
Lazy<R, Needles> searched(Ref (*search)(Fields, Fields, Ordering), Expr<T> sorted, Needles needles,
                          Less& less) {
  using K = typename decltype(detail::search_type<T, Needles>())::type;
  return detail::wrap<Lazy<R, Needles>>(search(detail::fields_as<K>(std::move(sorted)),
                                               detail::fields_as<K, Fit::Widen>(std::move(needles)),
                                               detail::ordering<K>(less)));
}

}  // namespace detail

/// The elements in order.
template <class T, class Less = std::less<>>
Expr<T> sort(Expr<T> x, Less less = {}) {
  return detail::wrap<Expr<T>>(detail::sort(detail::fields_of(std::move(x)), detail::ordering<T>(less)));
}

/// The keys in order, and the values that went with them.
template <class K, class T, class Less = std::less<>>
std::pair<Expr<K>, Expr<T>> sort_by_key(Expr<K> keys, Expr<T> values, Less less = {}) {
  return detail::wrap_pair<K, T>(detail::sort_by_key(
      detail::fields_of(std::move(keys)), detail::fields_of(std::move(values)), detail::ordering<K>(less)));
}

/// The positions that put `x` in order: `x[argsort(x)]` is `sort(x)`.
template <class T, class Less = std::less<>>
Expr<Index> argsort(Expr<T> x, Less less = {}) {
  return detail::wrap<Expr<Index>>(
      detail::argsort(detail::fields_of(std::move(x)), detail::ordering<T>(less)));
}

/// Two sorted arrays as one. Among equals, those of `x` come first.
template <class T, class U, class Less = std::less<>>
auto merge(Expr<T> x, Expr<U> y, Less less = {}) {
  using R = detail::common_t<Expr<T>, Expr<U>>;
  return detail::wrap<Expr<R>>(detail::merge(detail::fields_as<R>(std::move(x)),
                                             detail::fields_as<R>(std::move(y)), detail::ordering<R>(less)));
}

/// `merge` of the keys, and the values that went with them.
template <class K1, class K2, class T1, class T2, class Less = std::less<>>
auto merge_by_key(Expr<K1> keys1, Expr<K2> keys2, Expr<T1> values1, Expr<T2> values2, Less less = {}) {
  using K = detail::common_t<Expr<K1>, Expr<K2>>;
  using T = detail::common_t<Expr<T1>, Expr<T2>>;
  return detail::wrap_pair<K, T>(
      detail::merge_by_key(detail::fields_as<K>(std::move(keys1)), detail::fields_as<K>(std::move(keys2)),
                           detail::fields_as<T>(std::move(values1)), detail::fields_as<T>(std::move(values2)),
                           detail::ordering<K>(less)));
}

/// For one needle or an array of them, the first position whose element is not less.
template <class T, class Needles = T, class Less = std::less<>>
detail::Lazy<Index, Needles> lower_bound(Expr<T> sorted, Needles needles, Less less = {}) {
  return detail::searched<Index>(detail::lower_bound, std::move(sorted), std::move(needles), less);
}

/// For one needle or an array of them, the first position whose element is greater.
template <class T, class Needles = T, class Less = std::less<>>
detail::Lazy<Index, Needles> upper_bound(Expr<T> sorted, Needles needles, Less less = {}) {
  return detail::searched<Index>(detail::upper_bound, std::move(sorted), std::move(needles), less);
}

/// For one needle or an array of them, whether some element is neither less nor greater.
template <class T, class Needles = T, class Less = std::less<>>
detail::Lazy<bool, Needles> binary_search(Expr<T> sorted, Needles needles, Less less = {}) {
  return detail::searched<bool>(detail::binary_search, std::move(sorted), std::move(needles), less);
}

namespace qualified {

/// `lower_bound` and `upper_bound`.
template <class T, class Needles = T, class Less = std::less<>>
std::pair<detail::Lazy<Index, Needles>, detail::Lazy<Index, Needles>> equal_range(Expr<T> sorted,
                                                                                  Needles needles,
                                                                                  Less less = {}) {
  return {fusevec::lower_bound(sorted, needles, less), fusevec::upper_bound(sorted, needles, less)};
}

}  // namespace qualified
}  // namespace fusevec
