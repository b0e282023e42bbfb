#pragma once

// Derivatives. Each is a lazy expression, which fuses like any other.

#include "fusevec/detail/libraries.hpp"
#include "fusevec/operators.hpp"

namespace fusevec {
namespace detail {

/// What the function is called with for an argument X, and what its derivative by that is.
template <class X>
using variable_t = Lazy<element_t<X>, X>;

/// The result of `f`, and its derivative: for several arguments, a tuple of them.
template <class F, class... Xs>
auto differentiated(F& f, Ref cotangent, Xs... xs) {
  if constexpr (!(Floating<element_t<Xs>> && ...)) {
    static_assert(
        never<F>,
        "fusevec: grad takes arrays or values of floats: let the function capture its other inputs");
    return std::pair<Invalid, Invalid>{};
  } else if constexpr (!std::is_invocable_v<F&, variable_t<Xs>...>) {
    static_assert(never<F>, "fusevec: grad calls its function with an Expr or a Val for each argument");
    return std::pair<Invalid, Invalid>{};
  } else {
    using Y = std::remove_cvref_t<std::invoke_result_t<F&, variable_t<Xs>...>>;
    static_assert(Handle<Y>, "fusevec: the function of grad must return a Val: leave out its get()");
    static_assert(Floating<element_t<Y>>, "fusevec: the function of grad must return a Val of a float type");
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      const auto call = [](void* context, Fields&& variables) {
        return detail::fields_of((*static_cast<F*>(context))(detail::wrap<variable_t<Xs>>(&variables[I])...));
      };
      Fields arguments;
      (arguments.push_back(detail::node_as<element_t<Xs>>(std::move(xs))), ...);
      Fields results = detail::differentiate(std::move(arguments), {&f, call}, std::move(cotangent));
      auto value = detail::wrap<variable_t<Y>>(results.data());
      if constexpr (sizeof...(Xs) == 1) {
        return std::pair{std::move(value), detail::wrap<variable_t<Xs>>(&results[1])...};
      } else {
        return std::pair{std::move(value), std::tuple{detail::wrap<variable_t<Xs>>(&results[I + 1])...}};
      }
    }
    (std::index_sequence_for<Xs...>{});
  }
}

}  // namespace detail

namespace qualified {

/// A `std::pair` of `f(xs...)`, which is one float, and what `grad` gives.
template <class F, detail::Operand... Xs>
requires(sizeof...(Xs) > 0) auto value_and_grad(F f, Xs... xs) {
  return detail::differentiated(f, {}, std::move(xs)...);
}

/// The derivative of `f` by its argument, in the shape of that; for several, a `std::tuple` of them. Whatever
/// `f` captures is a constant.
template <class F, detail::Operand... Xs>
requires(sizeof...(Xs) > 0) auto grad(F f, Xs... xs) {
  return detail::differentiated(f, {}, std::move(xs)...).second;
}

/// The `grad` of `sum(f(xs...) * cotangent)`, where both have one shape.
template <class F, detail::Operand C, detail::Operand... Xs>
requires(sizeof...(Xs) > 0) auto vjp(F f, C cotangent, Xs... xs) {
  static_assert(detail::Real<detail::element_t<C>>, "fusevec: the cotangent of vjp holds real numbers");
  return detail::differentiated(f, detail::node_as<detail::element_t<C>>(std::move(cotangent)),
                                std::move(xs)...)
      .second;
}

/// `x`, as a constant to every derivative.
template <detail::Handle X>
detail::variable_t<X> stop_gradient(X x) {
  return detail::wrap<detail::variable_t<X>>(detail::stop_gradient(detail::fields_of(std::move(x))));
}

}  // namespace qualified
}  // namespace fusevec
