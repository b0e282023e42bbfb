#pragma once

// Selection, conversion and mapping, on arrays and Vals alike.

#include "fusevec/operators.hpp"

namespace fusevec {

/// `a` where `condition` holds, else `b`. A fault in the side that is not chosen is dropped.
template <detail::Operand C, detail::Operand A, detail::Operand B>
auto where(C condition, A a, B b) {
  static_assert(detail::Boolean<detail::element_t<C>>,
                "fusevec: the condition of where must be bool: write a comparison, as x != 0");
  using T = detail::common_t<A, B>;
  using Result = detail::Lazy<T, C, A, B>;
  detail::Ref test = detail::node_as<bool>(std::move(condition));
  if constexpr (detail::Number<T>) {
    return detail::wrap<Result>(detail::apply(detail::Op::Select, std::move(test),
                                              detail::node_as<T>(std::move(a)),
                                              detail::node_as<T>(std::move(b))));
  } else {
    detail::Fields chosen = detail::fields_as<T>(std::move(a));
    const detail::Fields other = detail::fields_as<T>(std::move(b));
    for (std::size_t i = 0; i < chosen.size(); ++i)
      chosen[i] = detail::apply(detail::Op::Select, test, chosen[i], other[i]);
    return detail::wrap<Result>(detail::zip(std::move(chosen)));
  }
}

namespace detail {

template <class T, class X>
Lazy<T, X> converted(X x, Ref (*convert)(Ref, Type)) {
  using U = element_t<X>;
  if constexpr (detail::same_layout<T, U>() && !Tuple<X>) {
    Refs<T> fields;
    detail::put_unchecked<T>(std::move(x), fields.data());
    return detail::wrap<Lazy<T, X>>(fields.data());
  } else if constexpr (!Number<T> || !Number<U>) {
    static_assert(
        never<T>,
        "fusevec: casts take numbers: cast a record's fields, and join them with fv::zip or fv::make");
    return {};
  } else {
    static_assert(Complex<T> || !Complex<U>,
                  "fusevec: a complex number does not cast to a real one: write fv::real(x) or fv::abs(x)");
    return detail::wrap<Lazy<T, X>>(convert(detail::node_as<U>(std::move(x)), type_code<T>));
  }
}

template <class F, class... Xs>
auto mapped(F& f, Xs... xs) {
  if constexpr (sizeof...(Xs) == 0 || !(Operand<Xs> && ...)) {
    static_assert(never<F>, "fusevec: map takes its operands first and the callable last: fv::map(x, y, f)");
    return Expr<int>{};
  } else {
    using R = result_t<F, element_t<Xs>...>;
    Fields arguments((field_count<element_t<Xs>> + ...));
    Ref* next = arguments.data();
    ((detail::put_unchecked<element_t<Xs>>(std::move(xs), next), next += field_count<element_t<Xs>>), ...);
    return detail::wrap<Lazy<R, Xs...>>(
        detail::map(std::move(arguments), detail::traced<R, Fit::Cast, element_t<Xs>...>(f)));
  }
}

namespace types {

template <Op op>
struct Extreme {
  template <Operand A, Operand B>
  auto operator()(A a, B b) const {
    using T = common_t<A, B>;
    if constexpr (Number<T>) {
      return detail::operate<Takes::Reals, T>(op, std::move(a), std::move(b));
    } else {
      auto second = detail::comparison<true>(op == Op::Minimum ? Op::Less : Op::Greater, b, a);
      return fusevec::where(std::move(second), std::move(b), std::move(a));
    }
  }
};

}  // namespace types
}  // namespace detail

/// The smaller and the larger of two; NaN if either is. They are objects, so they also serve as an `op`.
inline constexpr detail::types::Extreme<detail::Op::Minimum> minimum{};
inline constexpr detail::types::Extreme<detail::Op::Maximum> maximum{};

/// `minimum(maximum(x, low), high)`.
template <class X, class Low, class High>
requires detail::Operands<X, Low, High>
auto clamp(X x, Low low, High high) {
  using T = detail::common_t<X, Low, High>;
  auto raised = detail::operate<detail::Takes::Reals, T>(detail::Op::Maximum, std::move(x), std::move(low));
  return detail::operate<detail::Takes::Reals, T>(detail::Op::Minimum, std::move(raised), std::move(high));
}

/// Converts to T. A float to an integer truncates and saturates, and NaN gives 0; integers wrap.
template <class T, detail::Operand X>
detail::Lazy<T, X> cast(X x) {
  return detail::converted<T>(std::move(x), detail::cast);
}

/// As `cast`, but a value that does not fit is a fault.
template <class T, detail::Operand X>
detail::Lazy<T, X> checked_cast(X x) {
  return detail::converted<T>(std::move(x), detail::checked_cast);
}

/// The same bits as a T.
template <class T, detail::Handle X>
detail::Lazy<T, X> bit_cast(X x) {
  using U = detail::element_t<X>;
  static_assert(
      detail::Number<T> && detail::Number<U> && sizeof(T) == sizeof(U),
      "fusevec: bit_cast takes two number types of one size: to convert the value, write fv::cast<T>(x)");
  return detail::wrap<detail::Lazy<T, X>>(detail::bit_cast(detail::take(std::move(x)), detail::type_code<T>));
}

/// `map(x, ..., f)` applies `f`, which takes one `Val` for each operand, at every position.
template <class... Arguments>
requires(sizeof...(Arguments) > 0) auto map(Arguments... arguments) {
  constexpr std::size_t last = sizeof...(Arguments) - 1;
  std::tuple<Arguments&...> all(arguments...);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return detail::mapped(std::get<last>(all), std::move(std::get<I>(all))...);
  }
  (std::make_index_sequence<last>{});
}

}  // namespace fusevec
