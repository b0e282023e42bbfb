#pragma once

// Work on consecutive pieces. `segments` is a row width, or an array of count + 1 offsets as in CSR.

#include "fusevec/detail/keys.hpp"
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

namespace detail {

template <class T, class Less>
std::pair<Expr<T>, Expr<Index>> sorted_segments(Expr<T> x, Indices segments, Less& less,
                                                std::string_view name) {
  Fields fields = detail::fields_of(std::move(x));
  Ref bounds = segments.beside(fields[0]);
  return detail::wrap_pair<T, Index>(
      detail::sort_segments(std::move(fields), std::move(bounds), detail::ordering<T>(less), name));
}

}  // namespace detail

namespace qualified {

/// `sort` of each segment. Elements outside all of them stay where they are.
template <class T, class Less = std::less<>>
Expr<T> sort_segments(Expr<T> x, detail::Indices segments, Less less = {}) {
  return detail::sorted_segments(std::move(x), std::move(segments), less, "sort_segments").first;
}

/// The positions in `x` of those elements.
template <class T, class Less = std::less<>>
Expr<Index> argsort_segments(Expr<T> x, detail::Indices segments, Less less = {}) {
  return detail::sorted_segments(std::move(x), std::move(segments), less, "argsort_segments").second;
}

/// The runs of `run_lengths`, as offsets of segments.
template <class K>
Expr<Index> run_offsets(Expr<K> keys) {
  return detail::wrap<Expr<Index>>(detail::run_offsets(detail::fields_of(std::move(keys)), {}));
}
template <class K, class Equal>
Expr<Index> run_offsets(Expr<K> keys, Equal equal) {
  return detail::wrap<Expr<Index>>(
      detail::run_offsets(detail::fields_of(std::move(keys)), detail::traced_test<K, K>(equal)));
}

}  // namespace qualified
}  // namespace fusevec
