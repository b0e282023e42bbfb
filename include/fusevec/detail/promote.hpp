#pragma once

// The type that mixed operands are brought to, and the types that sums are kept in.

#include "fusevec/detail/operand.hpp"

namespace fusevec::detail {

template <class T>
using Is = std::type_identity<T>;

/// The type of a complex number's parts; any other type is itself.
template <class T>
struct Part : Is<T> {};
template <class T>
struct Part<std::complex<T>> : Is<T> {};
template <class T>
using part_t = typename Part<T>::type;

template <class T>
using complex_t = std::complex<std::conditional_t<std::is_same_v<T, double>, double, float>>;

/// A signed integer with an unsigned one at least as wide: neither holds the other's values.
template <class A, class B>
concept MixedSigns = Integer<A> && Integer<B> && std::is_signed_v<A>
!= std::is_signed_v<B> && (std::is_signed_v<A> ? sizeof(B) >= sizeof(A) : sizeof(A) >= sizeof(B));

template <class A, class B>
constexpr auto promote() {
  if constexpr (std::is_same_v<A, B> || Boolean<B>) {
    return Is<A>{};
  } else if constexpr (Complex<A> || Complex<B>) {
    return Is<complex_t<typename decltype(promote<part_t<A>, part_t<B>>())::type>>{};
  } else if constexpr (Boolean<A> || Floating<A> != Floating<B>) {
    return Is<std::conditional_t<Floating<A>, A, B>>{};
  } else if constexpr (ShortFloat<A> && ShortFloat<B>) {
    return Is<float>{};
  } else {
    return Is<std::conditional_t<(sizeof(B) > sizeof(A)), B, A>>{};
  }
}
template <class A, class B>
using promote_t = typename decltype(detail::promote<A, B>())::type;

/// The type for elements of T with a host number of type N.
template <class T, class N>
constexpr auto absorb() {
  if constexpr (Boolean<T> || (Integer<T> && !Integral<N>)) {
    return Is<N>{};
  } else if constexpr (Complex<N> && !Complex<T>) {
    return Is<complex_t<T>>{};
  } else {
    return Is<T>{};
  }
}

template <class A, class B>
constexpr auto common();

template <class A, class B, std::size_t... I>
constexpr auto common_members(std::index_sequence<I...>) {
  return TupleLike<element_t<std::conditional_t<Handle<A>, A, B>>,
                   typename decltype(common<member_operand_t<A, I>, member_operand_t<B, I>>())::type...>{};
}

template <class A, class B>
constexpr auto common() {
  using T = element_t<A>;
  using U = element_t<B>;
  if constexpr (std::is_same_v<T, U>) {
    return Is<T>{};
  } else if constexpr (SameShape<T, U>) {
    return detail::common_members<A, B>(Members<T>{});
  } else if constexpr (!Number<T> || !Number<U>) {
    static_assert(
        never<A, B>,
        "fusevec: the operands are different kinds of record: pick a field, or build one with fv::make");
    return Is<T>{};
  } else if constexpr (HostOperand<A> && HostOperand<B>) {
    if constexpr (std::is_arithmetic_v<T> && std::is_arithmetic_v<U>) {
      return std::common_type<T, U>{};
    } else {
      return detail::promote<T, U>();
    }
  } else if constexpr (HostOperand<A>) {
    return detail::absorb<U, T>();
  } else if constexpr (HostOperand<B>) {
    return detail::absorb<T, U>();
  } else {
    static_assert(!MixedSigns<T, U>,
                  "fusevec: a signed integer meets an unsigned one at least as wide: write fv::cast<T>(x) on "
                  "one of them");
    return detail::promote<T, U>();
  }
}

template <class A, class... Rest>
struct Common : Is<element_t<A>> {};
template <class A, class B>
struct Common<A, B> : decltype(detail::common<A, B>()) {};
template <class A, class B, class C, class... Rest>
struct Common<A, B, C, Rest...>
    : Common<std::conditional_t<HostOperand<A> && HostOperand<B>, typename Common<A, B>::type,
                                Val<typename Common<A, B>::type>>,
             C, Rest...> {};

/// The element type that operands Xs are brought to.
template <class... Xs>
using common_t = typename Common<Xs...>::type;

template <class T>
using arithmetic_t = std::conditional_t<Boolean<T>, int, T>;
/// As in <cmath>, integers count as `double`.
template <class T>
using floating_t = std::conditional_t<Integral<T>, double, T>;

template <class T>
using accumulator_t =
    std::conditional_t<Integral<T> && sizeof(T) < 8,
                       std::conditional_t<Integer<T> && std::is_unsigned_v<T>, std::uint64_t, std::int64_t>,
                       std::conditional_t<ShortFloat<T>, float, T>>;
template <class T>
using mean_t = accumulator_t<floating_t<T>>;

}  // namespace fusevec::detail
