#pragma once

// Arrays made from nothing. Each `n` is a host integer or a Val of one, and some take a shape.

#include "fusevec/elementwise.hpp"

namespace fusevec {

namespace detail {

/// T if the caller named one, else Deduced.
template <class T, class Deduced>
using named_or = std::conditional_t<std::is_void_v<T>, Deduced, T>;

/// `make(n)` in a shape of that many elements.
template <class Make>
auto generated(const Shape& shape, std::string_view name, Make make) {
  auto flat = make(detail::checked_size(shape, name));
  return detail::wrap<decltype(flat)>(detail::shaped(detail::fields_of(std::move(flat)), shape, name));
}

// Through a struct, since nvcc drops the parameter of an alias that does not use it.
template <std::size_t>
struct CoordinateAlong {
  using type = Index;
};
template <std::size_t Axis>
using Coordinate = typename CoordinateAlong<Axis>::type;

/// `tabulate` for the first rank, from that of `K` on, that both the shape and the callable have.
template <class F, std::size_t... K>
auto tabulated(const Shape& shape, F& f, std::index_sequence<K...>) {
  constexpr std::size_t rank = sizeof...(K);
  using Next = std::make_index_sequence<rank + 1>;
  if constexpr (std::is_invocable_v<F&, Val<Coordinate<K>>...>) {
    using R = result_t<F, Coordinate<K>...>;
    if constexpr (rank < Shape::max_rank && std::is_invocable_v<F&, Val<Index>, Val<Coordinate<K>>...>) {
      if (shape.rank() > int{rank}) return Expr<R>(detail::tabulated(shape, f, Next{}));
    }
    return detail::wrap<Expr<R>>(
        detail::tabulate(shape, rank, detail::traced<R, Fit::Cast, Coordinate<K>...>(f)));
  } else if constexpr (rank < Shape::max_rank) {
    return detail::tabulated(shape, f, Next{});
  } else {
    detail::refuse_callable<F>();
    return Expr<int>{};
  }
}

}  // namespace detail

/// `n` copies of `value`, of its own type unless T is named.
template <class T = void, detail::Operand X = T>
auto full(detail::Count n, X value) {
  using R = detail::named_or<T, detail::element_t<X>>;
  return detail::wrap<Expr<R>>(
      detail::full(std::move(n.ref), detail::single_as<R, detail::Fit::Widen>(std::move(value))));
}

template <class T = void, detail::Operand X = T>
auto full(const detail::ShapeOf<2>& shape, X value) {
  return detail::generated(shape.shape, "full",
                           [&](Index n) { return fusevec::full<T>(n, std::move(value)); });
}

/// `n` elements whose every field is zero.
template <class T>
Expr<T> zeros(detail::Count n) {
  return fusevec::full(std::move(n), Val<T>{});
}

template <class T>
Expr<T> zeros(const detail::ShapeOf<2>& shape) {
  return detail::generated(shape.shape, "zeros", [](Index n) { return fusevec::zeros<T>(n); });
}

/// 0, 1, ..., n - 1.
template <class T = Index>
Expr<T> iota(detail::Count n) {
  return fusevec::cast<T>(detail::wrap<Expr<Index>>(detail::iota(std::move(n.ref))));
}

/// Element i is `start + i * step`.
template <class T = void, detail::Operand Start, detail::Operand Step>
auto sequence(detail::Count n, Start start, Step step) {
  using R = detail::named_or<T, detail::arithmetic_t<detail::common_t<Start, Step>>>;
  static_assert(detail::Number<R>, "fusevec: sequence takes numbers: for records, write fv::tabulate(n, f)");
  return detail::wrap<Expr<R>>(detail::sequence(
      std::move(n.ref), std::move(detail::single_as<R, detail::Fit::Widen>(std::move(start))[0]),
      std::move(detail::single_as<R, detail::Fit::Widen>(std::move(step))[0])));
}
template <class T = void, detail::Operand Start>
auto sequence(detail::Count n, Start start) {
  using Step = std::conditional_t<detail::Number<detail::element_t<Start>>, detail::element_t<Start>, int>;
  return fusevec::sequence<T>(std::move(n), std::move(start), fusevec::literal(Step(1)));
}

/// `n` evenly spaced numbers from `first` to `last`, both included. Integer ends give `double`.
template <class T = void, detail::Operand First, detail::Operand Last>
auto linspace(First first, Last last, detail::Count n) {
  using R = detail::named_or<T, detail::floating_t<detail::common_t<First, Last>>>;
  static_assert(
      detail::Floating<R>,
      "fusevec: linspace gives real floating numbers: for others, write fv::sequence(n, start, step)");
  return detail::wrap<Expr<R>>(detail::linspace(
      std::move(detail::single_as<R, detail::Fit::Widen>(std::move(first))[0]),
      std::move(detail::single_as<R, detail::Fit::Widen>(std::move(last))[0]), std::move(n.ref)));
}

/// Element i is `f(i)`, where `i` is a `Val<Index>`.
template <class F>
auto tabulate(detail::Count n, F f) {
  using R = detail::result_t<F, Index>;
  return detail::wrap<Expr<R>>(
      detail::tabulate(std::move(n.ref), detail::traced<R, detail::Fit::Cast, Index>(f)));
}
/// Element (i, j, ...) is `f(i, j, ...)`.
template <class F>
auto tabulate(const detail::ShapeOf<2>& shape, F f) {
  return detail::tabulated(shape.shape, f, std::make_index_sequence<1>{});
}

namespace qualified {

/// The identity matrix of `n` rows.
template <class T>
Expr<T> eye(detail::HostIndex n) {
  return fusevec::tabulate({n.value, n.value}, [](auto i, auto j) { return fusevec::cast<T>(i == j); });
}

}  // namespace qualified
}  // namespace fusevec
