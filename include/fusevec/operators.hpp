#pragma once

// Operators on arrays, Vals and host numbers in any mix. The result is an array if any operand is.

#include "fusevec/detail/trace.hpp"

namespace fusevec {
namespace detail {

/// The element types that an operation takes.
enum class Takes : std::uint8_t { Numbers, Reals, Integers };

/// Applies `op` to operands brought to type T, giving elements of type R.
template <Takes takes, class T, class R = T, class... Xs>
Lazy<R, Xs...> operate(Op op, Xs... xs) {
  if constexpr (!Number<T>) {
    static_assert(
        never<T>,
        "fusevec: records have no arithmetic: work on their fields, in a lambda where an op is wanted");
  } else if constexpr (takes == Takes::Integers && !Integral<T>) {
    static_assert(never<T>, "fusevec: bit operations take integers: write fv::cast or fv::bit_cast first");
  } else if constexpr (takes == Takes::Reals && !Real<T>) {
    static_assert(
        never<T>,
        "fusevec: this operation takes no complex numbers: use fv::abs(x), fv::real(x) or fv::imag(x)");
  } else {
    return detail::wrap<Lazy<R, Xs...>>(detail::apply(op, detail::node_as<T>(std::move(xs))...));
  }
  return {};
}

template <bool ordered, class A, class B>
Lazy<bool, A, B> comparison(Op op, A a, B b) {
  using T = common_t<A, B>;
  if constexpr (ordered) detail::check_ordered<T>();
  if constexpr (Number<T>) {
    return detail::operate<Takes::Numbers, T, bool>(op, std::move(a), std::move(b));
  } else {
    return detail::wrap<Lazy<bool, A, B>>(
        detail::compare(op, detail::fields_as<T>(std::move(a)), detail::fields_as<T>(std::move(b))));
  }
}

/// A number as a condition: true unless it is zero.
template <class X>
auto truth(X x) {
  if constexpr (Boolean<element_t<X>>) {
    return x;
  } else {
    return detail::operate<Takes::Numbers, element_t<X>, bool>(Op::NotEqual, std::move(x),
                                                               Val<element_t<X>>{});
  }
}

template <class A, class Result>
void update(std::remove_reference_t<A>& destination, Result result) {
  if constexpr (!std::is_lvalue_reference_v<A>) {
    detail::refuse_temporary<A>();
  } else if constexpr (ArrayOperand<Result> && !ArrayOperand<std::remove_cvref_t<A>>) {
    static_assert(never<A>,
                  "fusevec: a single value cannot hold an array: reduce it first, as with fv::sum(x)");
  } else {
    if constexpr (ArrayOperand<Result>)
      detail::check_update(detail::refs_of(destination)[0], detail::refs_of(result)[0]);
    destination = std::move(result);
  }
}

}  // namespace detail

// Each binary operator, and its compound assignment, which evaluates for a Vector or a Scalar.
#define FUSEVEC_BINARY(symbol, op, takes, type)                                                         \
  template <class A, class B>                                                                           \
  requires detail::Operands<A, B>                                                                       \
  auto operator symbol(A a, B b) {                                                                      \
    using T = detail::common_t<A, B>;                                                                   \
    return detail::operate<detail::Takes::takes, type>(detail::Op::op, std::move(a), std::move(b));     \
  }                                                                                                     \
  template <class A, class B>                                                                           \
  requires(detail::Handle<std::remove_cvref_t<A>> && detail::Operand<B>) A && operator symbol##=(A&& a, \
                                                                                                 B b) { \
    detail::update<A>(a, a symbol std::move(b));                                                        \
    return std::forward<A>(a);                                                                          \
  }

FUSEVEC_BINARY(+, Add, Numbers, detail::arithmetic_t<T>)
FUSEVEC_BINARY(-, Subtract, Numbers, detail::arithmetic_t<T>)
FUSEVEC_BINARY(*, Multiply, Numbers, detail::arithmetic_t<T>)
FUSEVEC_BINARY(/, Divide, Numbers, detail::arithmetic_t<T>)
FUSEVEC_BINARY(%, Modulo, Reals, detail::arithmetic_t<T>)
FUSEVEC_BINARY(<<, ShiftLeft, Integers, detail::arithmetic_t<T>)
FUSEVEC_BINARY(>>, ShiftRight, Integers, detail::arithmetic_t<T>)
FUSEVEC_BINARY(&, BitAnd, Integers, T)
FUSEVEC_BINARY(|, BitOr, Integers, T)
FUSEVEC_BINARY(^, BitXor, Integers, T)
#undef FUSEVEC_BINARY

// Records compare lexicographically.
#define FUSEVEC_COMPARISON(symbol, op, ordered)                                     \
  template <class A, class B>                                                       \
  requires detail::Operands<A, B> detail::Lazy<bool, A, B>                          \
  operator symbol(A a, B b) {                                                       \
    return detail::comparison<ordered>(detail::Op::op, std::move(a), std::move(b)); \
  }

FUSEVEC_COMPARISON(==, Equal, false)
FUSEVEC_COMPARISON(!=, NotEqual, false)
FUSEVEC_COMPARISON(<, Less, true)
FUSEVEC_COMPARISON(<=, LessEqual, true)
FUSEVEC_COMPARISON(>, Greater, true)
FUSEVEC_COMPARISON(>=, GreaterEqual, true)
#undef FUSEVEC_COMPARISON

/// A fault in `b` is dropped where `a` is false.
template <class A, class B>
requires detail::Operands<A, B> detail::Lazy<bool, A, B>
operator&&(A a, B b) {
  return detail::operate<detail::Takes::Numbers, bool>(detail::Op::And, detail::truth(std::move(a)),
                                                       detail::truth(std::move(b)));
}

/// A fault in `b` is dropped where `a` is true.
template <class A, class B>
requires detail::Operands<A, B> detail::Lazy<bool, A, B>
operator||(A a, B b) {
  return detail::operate<detail::Takes::Numbers, bool>(detail::Op::Or, detail::truth(std::move(a)),
                                                       detail::truth(std::move(b)));
}

template <detail::Handle X>
detail::Lazy<bool, X> operator!(X x) {
  return detail::operate<detail::Takes::Numbers, bool>(detail::Op::Not, detail::truth(std::move(x)));
}

/// On `bool` it is `!`.
template <detail::Handle X>
auto operator~(X x) {
  using T = detail::element_t<X>;
  return detail::operate<detail::Takes::Integers, T>(
      detail::Boolean<T> ? detail::Op::Not : detail::Op::BitNot, std::move(x));
}

template <detail::Handle X>
auto operator-(X x) {
  return detail::operate<detail::Takes::Numbers, detail::arithmetic_t<detail::element_t<X>>>(
      detail::Op::Negate, std::move(x));
}

template <detail::Handle X>
auto operator+(X x) {
  using T = detail::arithmetic_t<detail::element_t<X>>;
  return detail::wrap<detail::Lazy<T, X>>(detail::fields_as<T>(std::move(x)));
}

#define FUSEVEC_STEP(symbol, assignment)                                        \
  template <class X>                                                            \
  requires detail::Handle<std::remove_cvref_t<X>> X && operator symbol(X&& x) { \
    return std::forward<X>(x) assignment 1;                                     \
  }                                                                             \
  template <class X>                                                            \
  requires detail::Handle<std::remove_cvref_t<X>>                               \
  auto operator symbol(X&& x, int) {                                            \
    auto before = x;                                                            \
    std::forward<X>(x) assignment 1;                                            \
    return before;                                                              \
  }

FUSEVEC_STEP(++, +=)
FUSEVEC_STEP(--, -=)
#undef FUSEVEC_STEP

}  // namespace fusevec
