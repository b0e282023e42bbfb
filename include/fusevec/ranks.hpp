#pragma once

// The first few elements in an order, and those at some rank. None of these sorts a whole large array.

#include "fusevec/detail/keys.hpp"
#include "fusevec/order.hpp"

namespace fusevec {
namespace detail {

template <class T>
Ref ranked_numbers(Expr<T> x) {
  static_assert(Real<T>,
                "fusevec: median and quantile take real numbers: for records, write fv::nth_element");
  return detail::take(std::move(x));
}

}  // namespace detail

namespace qualified {

/// At most the first `count` elements, or rows.
template <class T>
Expr<T> head(Expr<T> x, detail::HostIndex count) {
  return detail::wrap<Expr<T>>(detail::head(detail::fields_of(std::move(x)), count.value));
}

/// A key that orders the other way, with NaN still last. Taken twice, it is `x` again.
template <detail::Handle X>
detail::Lazy<detail::element_t<X>, X> descending(X x) {
  detail::check_ordered<detail::element_t<X>>();
  return detail::wrap<detail::Lazy<detail::element_t<X>, X>>(
      detail::descending(detail::fields_of(std::move(x))));
}

/// The first `k` elements of the stable sort by `order`, and their positions.
template <class T, class Order = std::greater<>>
std::pair<Expr<T>, Expr<Index>> top_k(Expr<T> x, detail::HostIndex k, Order order = {}) {
  return detail::wrap_pair<T, Index>(
      detail::top_k(detail::fields_of(std::move(x)), k.value, detail::ordering<T>(order)));
}
template <class T, class Order>
std::pair<Expr<T>, Expr<Index>> top_k(Expr<T> x, detail::HostIndex k, Order order, const Axis& axis) {
  return detail::wrap_pair<T, Index>(
      detail::top_k(detail::fields_of(std::move(x)), k.value, detail::ordering<T>(order), axis));
}
template <class T>
std::pair<Expr<T>, Expr<Index>> top_k(Expr<T> x, detail::HostIndex k, Axis axis) {
  return qualified::top_k(std::move(x), k, std::greater<>{}, axis);
}

/// `sort(x, less)[n]`.
template <class T, class Less = std::less<>>
Val<T> nth_element(Expr<T> x, detail::Count n, Less less = {}) {
  return detail::wrap<Val<T>>(
      detail::nth_element(detail::fields_of(std::move(x)), std::move(n.ref), detail::ordering<T>(less)));
}

/// The value below which the share `q` of the elements lies, interpolated linearly, in the type of `mean`. It
/// is NaN if an element is, or for none. `q` is in [0, 1]: one number, or an array of them.
template <class T, detail::Operand Q>
detail::Lazy<detail::mean_t<T>, Q> quantile(Expr<T> x, Q q) {
  static_assert(detail::Real<detail::element_t<Q>>,
                "fusevec: the q of quantile is a real number: for several, put them in an fv::Vector");
  using R = detail::mean_t<T>;
  return detail::wrap<detail::Lazy<R, Q>>(detail::quantile(detail::ranked_numbers(std::move(x)),
                                                           detail::node_as<double>(std::move(q)),
                                                           detail::type_code<R>, "quantile"));
}
template <class T>
Expr<detail::mean_t<T>> quantile(Expr<T> x, double q, const Axis& axis, KeepDims dims = {}) {
  using R = detail::mean_t<T>;
  return detail::wrap<Expr<R>>(detail::quantile(detail::ranked_numbers(std::move(x)), q, detail::type_code<R>,
                                                {axis, dims.keep}, "quantile"));
}

/// The quantile 0.5.
template <class T>
Val<detail::mean_t<T>> median(Expr<T> x) {
  return qualified::quantile(std::move(x), 0.5);
}
template <class T>
Expr<detail::mean_t<T>> median(Expr<T> x, const Axis& axis, KeepDims dims = {}) {
  using R = detail::mean_t<T>;
  return detail::wrap<Expr<R>>(detail::quantile(detail::ranked_numbers(std::move(x)), 0.5,
                                                detail::type_code<R>, {axis, dims.keep}, "median"));
}

}  // namespace qualified
}  // namespace fusevec
