#pragma once

// The same elements in another shape or order. None of these moves any data.

#include "fusevec/detail/wholes.hpp"
#include "fusevec/operators.hpp"

namespace fusevec {
namespace qualified {

/// The elements in row-major order, in another shape. One extent may be -1, and is then worked out.
template <class T>
Expr<T> reshape(Expr<T> x, const Shape& shape) {
  return detail::wrap<Expr<T>>(detail::reshape(detail::fields_of(std::move(x)), shape));
}

/// The elements in row-major order, at rank 1.
template <class T>
Expr<T> flatten(Expr<T> x) {
  return detail::wrap<Expr<T>>(detail::flatten(detail::fields_of(std::move(x))));
}

/// Axis k of the result is axis `order[k]` of `x`.
template <class T>
Expr<T> permute(Expr<T> x, const detail::Wholes& order) {
  return detail::wrap<Expr<T>>(detail::permute(detail::fields_of(std::move(x)), order.values));
}

/// With a new axis of extent 1 at that place of the result.
template <class T>
Expr<T> expand_dims(Expr<T> x, const Axis& axis) {
  return detail::wrap<Expr<T>>(detail::expand_dims(detail::fields_of(std::move(x)), axis));
}

/// Without that axis, whose extent must be 1; or without all such axes.
template <class T>
Expr<T> squeeze(Expr<T> x, const Axis& axis = {}) {
  return detail::wrap<Expr<T>>(detail::squeeze(detail::fields_of(std::move(x)), axis));
}

/// An array or a single value, repeated along new axes and those of extent 1.
template <detail::Operand X>
Expr<detail::element_t<X>> broadcast_to(X x, const Shape& shape) {
  return detail::wrap<Expr<detail::element_t<X>>>(
      detail::broadcast_to(detail::fields_of(std::move(x)), shape));
}

/// Every run of `size` neighbours along an axis, as a new last axis.
template <class T>
Expr<T> windows(Expr<T> x, detail::HostIndex size, const Axis& axis) {
  return detail::wrap<Expr<T>>(detail::windows(detail::fields_of(std::move(x)), size.value, axis));
}

/// Equal parts along an axis.
template <class T>
std::vector<Expr<T>> split(Expr<T> x, detail::HostIndex parts, const Axis& axis) {
  std::vector<Expr<T>> all;
  for (detail::Fields& part : detail::split(detail::fields_of(std::move(x)), parts.value, axis))
    all.push_back(detail::wrap<Expr<T>>(part.data()));
  return all;
}

/// `x` with a selection replaced by an array or a value, which is broadcast to it: a lazy `write`.
template <class T, detail::Operand X = T>
Expr<T> update(Expr<T> x, const Selection& where, X e) {
  return detail::wrap<Expr<T>>(detail::overwrite(detail::fields_of(std::move(x)), where.selectors,
                                                 detail::fields_as<T, detail::Fit::Widen>(std::move(e)),
                                                 false));
}

}  // namespace qualified

/// Swaps the last two axes. The empty pack makes it lose to a program's own `transpose`.
template <class T, class... None>
requires(sizeof...(None) == 0) Expr<T> transpose(Expr<T> x, None...) {
  return detail::wrap<Expr<T>>(detail::transpose(detail::fields_of(std::move(x))));
}

/// The last first, along those axes.
template <class T>
Expr<T> reverse(Expr<T> x, const Axis& axis) {
  return detail::wrap<Expr<T>>(detail::reverse(detail::fields_of(std::move(x)), axis));
}

}  // namespace fusevec
