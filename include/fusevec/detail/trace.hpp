#pragma once

// Presents a user's callable on Vals to the untyped layer.

#include <functional>

#include "fusevec/vector.hpp"

namespace fusevec::detail {

template <template <class> class F, template <class> class... Known>
concept OneOf = (std::is_same_v<F<void>, Known<void>> || ...);

/// `std::plus<T>` and its kin take host numbers, so their generic forms stand in.
template <class F>
struct Generic {
  static F& of(F& f) { return f; }
};
template <template <class> class F, class T>
requires OneOf<F, std::plus, std::minus, std::multiplies, std::divides, std::modulus, std::negate,
               std::equal_to, std::not_equal_to, std::less, std::less_equal, std::greater, std::greater_equal,
               std::logical_and, std::logical_or, std::logical_not, std::bit_and, std::bit_or, std::bit_xor,
               std::bit_not>
struct Generic<F<T>> {
  static F<void> of(F<T>&) { return {}; }
};

template <class F>
void refuse_callable() {
  if constexpr (std::is_base_of_v<Expr<bool>, F>) {
    static_assert(never<F>,
                  "fusevec: a mask stands where a callable goes: the op comes first, as in "
                  "fv::scatter_reduce(base, indices, values, std::plus<>{}, mask)");
  } else if constexpr (Operand<F>) {
    static_assert(never<F>,
                  "fusevec: an array or a value stands where a callable goes: check the order of the "
                  "arguments, and whether this function takes an init");
  } else {
    static_assert(never<F>,
                  "fusevec: the callable does not compile with one Val per operand: mend any error in its "
                  "body above, or else write a generic lambda, as [](auto x) { ... }");
  }
}

template <class F, class... Ts>
auto call_on_vals(F& f, Val<Ts>... values) {
  // An array can be called too, to select from it.
  if constexpr (Handle<std::remove_cv_t<F>> || !requires { Generic<F>::of(f)(values...); }) {
    detail::refuse_callable<F>();
    return Invalid{};
  } else if constexpr (!SingleOperand<std::remove_cvref_t<decltype(Generic<F>::of(f)(values...))>>) {
    static_assert(
        never<F>,
        "fusevec: a callable must return a Val, a number or a std::tuple of these: index an array with x[i]");
    return Invalid{};
  } else {
    return Generic<F>::of(f)(values...);
  }
}

template <class F, class... Ts>
using returned_t = decltype(detail::call_on_vals(std::declval<F&>(), Val<Ts>{}...));

/// The element type that F gives for elements Ts.
template <class F, class... Ts>
using result_t = element_t<returned_t<F, Ts...>>;

/// `f`, which must outlive the result, as a function from elements Ts to an element R.
template <class R, Fit fit, class... Ts, class F>
Callable traced(F& f) {
  return {&f, [](void* context, Fields&& arguments) {
            return [&]<std::size_t... I>(std::index_sequence<I...>) {
              return detail::fields_as<R, fit>(detail::call_on_vals(
                  *static_cast<F*>(context),
                  detail::wrap<Val<Ts>>(arguments.data() + field_offset<std::tuple<Ts...>, I>)...));
            }
            (std::index_sequence_for<Ts...>{});
          }};
}

template <class T, class F>
Callable traced_operator(F& op) {
  return detail::traced<T, Fit::Result, T, T>(op);
}

template <class... Ts, class F>
Callable traced_test(F& test) {
  static_assert(Boolean<result_t<F, Ts...>> || std::is_same_v<returned_t<F, Ts...>, Invalid>,
                "fusevec: a predicate, less or eq must return bool: write a comparison, as x != 0");
  return detail::traced<bool, Fit::Cast, Ts...>(test);
}

template <class T>
constexpr void check_ordered() {
  static_assert(Ordered<T>, "fusevec: complex numbers have no order: compare fv::abs(x) or fv::real(x)");
}

template <class F, template <class> class Wanted>
inline constexpr bool is_instance = false;
template <class T, template <class> class Wanted>
inline constexpr bool is_instance<Wanted<T>, Wanted> = true;

template <class T, class Less>
Ordering ordering(Less& less) {
  if constexpr (is_instance<Less, std::less> || is_instance<Less, std::greater>) {
    detail::check_ordered<T>();
    return {{}, is_instance<Less, std::greater>};
  } else {
    return {detail::traced_test<T, T>(less), false};
  }
}

template <class X>
Ref mask_node(X mask) {
  if constexpr (std::is_base_of_v<Expr<bool>, X>) {
    return detail::take(std::move(mask));
  } else {
    static_assert(never<X>, "fusevec: a mask is an array of bool: write a comparison, as x != 0");
    return {};
  }
}

/// `test`, a mask or a predicate on the elements of `x`, as a mask.
template <class T, class Test>
Ref mask_node(Expr<T> x, Test test) {
  if constexpr (Operand<Test>) {
    return detail::mask_node(std::move(test));
  } else {
    return std::move(detail::map(detail::fields_of(std::move(x)), detail::traced_test<T>(test))[0]);
  }
}

}  // namespace fusevec::detail
