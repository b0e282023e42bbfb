#pragma once

// Arrays as sets.

#include "fusevec/detail/keys.hpp"
#include "fusevec/reduce.hpp"

namespace fusevec::qualified {

// Of two sorted arrays, in their common type. Repeated elements count as they do in <algorithm>.
#define FUSEVEC_OF_SORTED(name)                                                                              \
  template <class T, class U, class Less = std::less<>>                                                      \
  auto name(Expr<T> x, Expr<U> y, Less less = {}) {                                                          \
    using R = detail::common_t<Expr<T>, Expr<U>>;                                                            \
    return detail::wrap<Expr<R>>(detail::name(                                                               \
        detail::fields_as<R>(std::move(x)), detail::fields_as<R>(std::move(y)), detail::ordering<R>(less))); \
  }

FUSEVEC_OF_SORTED(set_union)
FUSEVEC_OF_SORTED(set_intersection)
FUSEVEC_OF_SORTED(set_difference)
FUSEVEC_OF_SORTED(set_symmetric_difference)
#undef FUSEVEC_OF_SORTED

/// The first occurrence of each element, in input order. Elements that `sort` would tie are equal.
template <class T>
Expr<T> distinct(Expr<T> x) {
  return detail::wrap<Expr<T>>(detail::distinct(detail::ordered_fields(std::move(x))));
}

/// The length of `distinct(x)`.
template <class T>
Val<Index> count_distinct(Expr<T> x) {
  return detail::wrap<Val<Index>>(detail::count_distinct(detail::ordered_fields(std::move(x))));
}

}  // namespace fusevec::qualified
