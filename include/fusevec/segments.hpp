#pragma once

// Work on consecutive pieces. `segments` is a row width, or an array of count + 1 offsets as in CSR.

#include "fusevec/operators.hpp"

namespace fusevec {

/// `reduce` of each segment. An empty one gives `init`, by default zero.
template <class T, class Init = T, class Op = std::plus<>>
Expr<T> reduce_segments(Expr<T> x, detail::Indices segments, Init init = {}, Op op = {}) {
  detail::Fields fields = detail::fields_of(std::move(x));
  detail::Ref bounds = segments.beside(fields[0]);
  return detail::wrap<Expr<T>>(detail::reduce_segments(
      std::move(fields), std::move(bounds), detail::single_as<T, detail::Fit::Init>(std::move(init)),
      detail::traced_operator<T>(op)));
}

/// `inclusive_scan` of each segment.
template <class T, class Op = std::plus<>>
Expr<T> inclusive_scan_segments(Expr<T> x, detail::Indices segments, Op op = {}) {
  detail::Fields fields = detail::fields_of(std::move(x));
  detail::Ref bounds = segments.beside(fields[0]);
  return detail::wrap<Expr<T>>(
      detail::inclusive_scan_segments(std::move(fields), std::move(bounds), detail::traced_operator<T>(op)));
}

}  // namespace fusevec
