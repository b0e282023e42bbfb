#pragma once

// The same elements at other positions.

#include "fusevec/operators.hpp"

namespace fusevec {

/// `x[indices]`.
template <class T, class I>
detail::Lazy<T, I> gather(Expr<T> x, I indices) {
  return std::move(x)[std::move(indices)];
}
template <class T>
Expr<T> gather(Expr<T> x, std::initializer_list<detail::Position> indices) {
  return std::move(x)[indices];
}

/// Every `step`th element from `begin` up to `end`. The bounds may be `Val`s, and are never clamped.
template <class T>
Expr<T> slice(Expr<T> x, detail::Count begin, detail::Count end, detail::HostIndex step = 1) {
  return detail::wrap<Expr<T>>(
      detail::slice(detail::fields_of(std::move(x)), std::move(begin.ref), std::move(end.ref), step.value));
}

/// The last element first.
template <class T>
Expr<T> reverse(Expr<T> x) {
  return detail::wrap<Expr<T>>(detail::reverse(detail::fields_of(std::move(x))));
}

/// The parts one after another, in their common type. A single value counts as an array of one.
template <class... Xs>
requires detail::Operands<Xs...>
auto concat(Xs... parts) {
  using T = detail::common_t<Xs...>;
  std::vector<detail::Fields> all;
  const auto add = [&](detail::Fields fields, bool array) {
    all.push_back(array ? detail::zip(std::move(fields))
                        : detail::full(detail::literal(detail::Type::I64, 1), std::move(fields)));
  };
  (add(detail::fields_as<T>(std::move(parts)), detail::ArrayOperand<Xs>), ...);
  return detail::wrap<Expr<T>>(detail::concat(std::move(all)));
}
/// The same for a number of arrays that is only known at run time.
template <detail::ArrayOperand X>
Expr<detail::element_t<X>> concat(std::vector<X> parts) {
  if (parts.empty()) return {};
  std::vector<detail::Fields> all;
  all.reserve(parts.size());
  for (X& part : parts) all.push_back(detail::fields_of(std::move(part)));
  return detail::wrap<Expr<detail::element_t<X>>>(detail::concat(std::move(all)));
}

/// Each element `times` times.
template <class T>
Expr<T> repeat(Expr<T> x, detail::HostIndex times) {
  return detail::wrap<Expr<T>>(detail::repeat(detail::fields_of(std::move(x)), times.value));
}

/// The whole array `times` times.
template <class T>
Expr<T> tile(Expr<T> x, detail::HostIndex times) {
  return detail::wrap<Expr<T>>(detail::tile(detail::fields_of(std::move(x)), times.value));
}

/// Element i is `x[i - by]`, or `fill` where there is none.
template <class T, class Fill = T>
Expr<T> shift(Expr<T> x, detail::HostIndex by, Fill fill) {
  return detail::wrap<Expr<T>>(detail::shift(detail::fields_of(std::move(x)), by.value,
                                             detail::single_as<T, detail::Fit::Widen>(std::move(fill))));
}

/// Element `by` comes first, as after `std::rotate`.
template <class T>
Expr<T> rotate(Expr<T> x, detail::HostIndex by) {
  return detail::wrap<Expr<T>>(detail::rotate(detail::fields_of(std::move(x)), by.value));
}

/// `x[0]`, then `op(x[i], x[i - 1])`.
template <class T, class Op = std::minus<>>
Expr<T> adjacent_difference(Expr<T> x, Op op = {}) {
  return detail::wrap<Expr<T>>(
      detail::adjacent_difference(detail::fields_of(std::move(x)), detail::traced_operator<T>(op)));
}

/// Row `r` of a row-major matrix.
template <class T>
Expr<T> row(Expr<T> x, detail::HostIndex width, detail::HostIndex r) {
  return detail::wrap<Expr<T>>(detail::row(detail::fields_of(std::move(x)), width.value, r.value));
}

/// Column `c` of a row-major matrix.
template <class T>
Expr<T> column(Expr<T> x, detail::HostIndex width, detail::HostIndex c) {
  return detail::wrap<Expr<T>>(detail::column(detail::fields_of(std::move(x)), width.value, c.value));
}

/// The transpose of a row-major matrix, row-major again.
template <class T>
Expr<T> transpose(Expr<T> x, detail::HostIndex width) {
  return detail::wrap<Expr<T>>(detail::transpose(detail::fields_of(std::move(x)), width.value));
}

}  // namespace fusevec
