#pragma once

// Moving, picking and joining elements along an axis. See rearrange.hpp for those that rank 1 has too.

#include "fusevec/operators.hpp"

namespace fusevec {
namespace detail {

template <class Parts>
std::vector<Fields> fields_of_each(const Parts& parts) {
  std::vector<Fields> all;
  all.reserve(parts.size());
  for (const auto& part : parts) all.push_back(detail::fields_of(part));
  return all;
}

}  // namespace detail

template <class T, class Fill = T>
Expr<T> shift(Expr<T> x, detail::HostIndex by, Fill fill, const Axis& axis) {
  return detail::wrap<Expr<T>>(detail::shift(detail::fields_of(std::move(x)), by.value,
                                             detail::single_as<T, detail::Fit::Widen>(std::move(fill)),
                                             axis));
}

template <class T>
Expr<T> rotate(Expr<T> x, detail::HostIndex by, const Axis& axis) {
  return detail::wrap<Expr<T>>(detail::rotate(detail::fields_of(std::move(x)), by.value, axis));
}

template <class T>
Expr<T> repeat(Expr<T> x, detail::HostIndex times, const Axis& axis) {
  return detail::wrap<Expr<T>>(detail::repeat(detail::fields_of(std::move(x)), times.value, axis));
}
template <class T, detail::Integer N>
Expr<T> repeat(Expr<T> x, Expr<N> counts, const Axis& axis) {
  return detail::wrap<Expr<T>>(
      detail::repeat_each(detail::fields_of(std::move(x)), detail::node_as<Index>(std::move(counts)), axis));
}

/// The rows, or other slices, where a mask of rank 1 holds.
/// Only for axis 0 does their number stay on the device.
template <class T, class Mask>
Expr<T> filter(Expr<T> x, Mask mask, const Axis& axis) {
  return detail::wrap<Expr<T>>(
      detail::filter(detail::fields_of(std::move(x)), detail::mask_node(std::move(mask)), axis));
}

/// The parts one after another along an axis. Their other extents are equal.
template <class T>
Expr<T> concat(std::initializer_list<Expr<T>> parts, const Axis& axis) {
  return detail::wrap<Expr<T>>(detail::concat(detail::fields_of_each(parts), axis));
}
template <detail::ArrayOperand X>
Expr<detail::element_t<X>> concat(const std::vector<X>& parts, const Axis& axis) {
  return detail::wrap<Expr<detail::element_t<X>>>(detail::concat(detail::fields_of_each(parts), axis));
}

namespace qualified {

/// Parts of one shape, side by side along a new axis.
template <class T>
Expr<T> stack(std::initializer_list<Expr<T>> parts, const Axis& axis) {
  return detail::wrap<Expr<T>>(detail::stack(detail::fields_of_each(parts), axis));
}
template <detail::ArrayOperand X>
Expr<detail::element_t<X>> stack(const std::vector<X>& parts, const Axis& axis) {
  return detail::wrap<Expr<detail::element_t<X>>>(detail::stack(detail::fields_of_each(parts), axis));
}

/// The slices at `indices`, whose shape takes the place of the axis. Each index is checked.
template <class T>
Expr<T> take(Expr<T> x, detail::Indices indices, const Axis& axis) {
  detail::Fields fields = detail::fields_of(std::move(x));
  detail::Ref positions = indices.beside(fields[0]);
  return detail::wrap<Expr<T>>(detail::take(std::move(fields), std::move(positions), axis));
}

/// From each line, the elements at that line's own `indices`, as `argsort` gives them.
/// The other axes broadcast.
template <class T, detail::Integer N>
Expr<T> take_along(Expr<T> x, Expr<N> indices, const Axis& axis) {
  return detail::wrap<Expr<T>>(
      detail::take_along(detail::fields_of(std::move(x)), detail::take(std::move(indices)), axis));
}

/// `edge` repeats the end, `wrap` goes on from the other end, and `reflect` mirrors about the end.
using Pad = detail::Padding;

/// With more elements before and after, along those axes.
template <class T, class Fill = T>
Expr<T> pad(Expr<T> x, detail::HostIndex before, detail::HostIndex after, Fill fill, const Axis& axis) {
  detail::Fields value;
  Pad mode{};
  if constexpr (std::is_same_v<Fill, Pad>) {
    mode = fill;
  } else {
    value = detail::single_as<T, detail::Fit::Widen>(std::move(fill));
  }
  return detail::wrap<Expr<T>>(
      detail::pad(detail::fields_of(std::move(x)), before.value, after.value, value, mode, axis));
}

}  // namespace qualified
}  // namespace fusevec
