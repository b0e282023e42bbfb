#pragma once

// Writes at computed positions. `values` is an array or one value, and a mask picks which writes happen.

#include "fusevec/operators.hpp"

namespace fusevec {

namespace detail {

/// An optional mask.
struct Mask {
  Mask() = default;
  template <class X>
  Mask(X mask) {
    if constexpr (Operand<X>) {
      ref = detail::mask_node(std::move(mask));
    } else {
      static_assert(never<X>,
                    "fusevec: the last argument is a mask, an array of bool: to combine by an op, write "
                    "fv::scatter_reduce(base, indices, values, op)");
    }
  }

  Ref ref;
};

}  // namespace detail

/// `base` with `values[i]` at position `indices[i]`. Among repeated indices, one wins.
template <class T, class Values = T>
Expr<T> scatter(Expr<T> base, detail::Indices indices, Values values, detail::Mask mask = {}) {
  detail::Fields fields = detail::fields_of(std::move(base));
  detail::Ref positions = indices.array_beside(fields[0]);
  return detail::wrap<Expr<T>>(detail::scatter(std::move(fields), std::move(positions),
                                               detail::fields_as<T, detail::Fit::Widen>(std::move(values)),
                                               std::move(mask.ref)));
}

/// `base` with `values[i]` combined into position `indices[i]` by `op`, which is associative and commutative.
template <class T, class Values = T, class Op = std::plus<>>
Expr<T> scatter_reduce(Expr<T> base, detail::Indices indices, Values values, Op op = {},
                       detail::Mask mask = {}) {
  detail::Fields fields = detail::fields_of(std::move(base));
  detail::Ref positions = indices.array_beside(fields[0]);
  return detail::wrap<Expr<T>>(detail::scatter_reduce(
      std::move(fields), std::move(positions), detail::fields_as<T, detail::Fit::Widen>(std::move(values)),
      detail::traced_operator<T>(op), std::move(mask.ref)));
}

/// How often each of 0 to `bins` - 1 occurs. Any other index is an `IndexError`.
template <class T>
Expr<Index> bincount(Expr<T> indices, detail::HostIndex bins) {
  static_assert(detail::Integral<T>,
                "fusevec: bincount takes integers: for floats, write fv::histogram(x, bins, low, high)");
  using I = std::conditional_t<detail::Boolean<T>, Index, T>;
  return detail::wrap<Expr<Index>>(detail::bincount(detail::node_as<I>(std::move(indices)), bins.value));
}

/// Counts in equal bins over [low, high], the last one closed. NaN and values outside are not counted.
/// The ends are `long double` so that 64-bit integers stay exact.
template <class T>
Expr<Index> histogram(Expr<T> x, detail::HostIndex bins, long double low, long double high) {
  static_assert(detail::Real<T>, "fusevec: histogram takes real numbers: pick a field or a part first");
  return detail::wrap<Expr<Index>>(detail::histogram(detail::take(std::move(x)), bins.value, low, high));
}

}  // namespace fusevec
