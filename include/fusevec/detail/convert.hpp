#pragma once

// Turns any operand into nodes of a wanted element type.

#include <cstring>
#include <initializer_list>
#include <limits>

#include "fusevec/detail/promote.hpp"

namespace fusevec::detail {

/// What may become an element of another type. In each, a host number takes that type if it is of its kind.
enum class Fit : std::uint8_t {
  Cast,    ///< Any number: the caller has chosen the type.
  Widen,   ///< A fill, needle or stored value: what promotion would bring to the type.
  Init,    ///< As Widen, but no wider integer, which would seem to set the accumulator's type.
  Same,    ///< Assignment: only the same type.
  Result,  ///< As Same, from an `op`.
  State,   ///< As Same, from a loop's body.
};

enum class Misfit : std::uint8_t { None, OtherType, Fractional, Wider };

template <class T, class X>
constexpr Misfit misfit(Fit fit) {
  using U = element_t<X>;
  if constexpr (std::is_same_v<X, Invalid> || detail::same_layout<T, U>()) {
    return Misfit::None;
  } else if constexpr (SameShape<T, U>) {
    return [fit]<std::size_t... I>(std::index_sequence<I...>) {
      for (Misfit member : {misfit<member_t<T, I>, member_operand_t<X, I>>(fit)...}) {
        if (member != Misfit::None) return member;
      }
      return Misfit::None;
    }
    (Members<T>{});
  } else if constexpr (!Number<T> || !Number<U>) {
    return fit == Fit::Cast ? Misfit::None : Misfit::OtherType;
  } else {
    if (fit == Fit::Cast) return Misfit::None;
    if (Complex<U> && !Complex<T>) return Misfit::OtherType;
    if (!HostOperand<X> && fit >= Fit::Same) return Misfit::OtherType;
    if (Integral<T> && Floating<U>) return Misfit::Fractional;
    if (fit == Fit::Init && Integer<T> && sizeof(U) > sizeof(T)) return Misfit::Wider;
    const bool widens = !MixedSigns<T, U> && detail::same_layout<T, promote_t<T, U>>();
    return HostOperand<X> || widens ? Misfit::None : Misfit::OtherType;
  }
}

template <class N>
[[noreturn, gnu::cold]] void throw_unfit(N number, std::int64_t lowest, std::uint64_t highest) {
  const bool may_be_index = lowest == std::numeric_limits<std::int64_t>::min();
  throw ValueError("the host number " + std::to_string(number) + " does not fit " +
                   (may_be_index ? "an Index or " : "") + "the other operand's type, which holds " +
                   std::to_string(lowest) + " to " + std::to_string(highest) + ": " +
                   (may_be_index ? "check for an unsigned difference that has wrapped, or " : "") +
                   "widen that operand with fv::cast");
}

/// A host number as a T. An integer must keep its value, or for a floating T stay finite.
template <class T, class N>
T host_cast(N number) {
  if constexpr (Integral<T> && Integral<N>) {
    constexpr auto lowest = static_cast<std::int64_t>(+std::numeric_limits<T>::min());
    constexpr auto highest = static_cast<std::uint64_t>(+std::numeric_limits<T>::max());
    const auto wide =
        static_cast<std::conditional_t<std::is_signed_v<N>, std::int64_t, std::uint64_t>>(+number);
    if (std::cmp_less(wide, lowest) || std::cmp_greater(wide, highest))
      detail::throw_unfit(wide, lowest, highest);
    return static_cast<T>(number);
  } else if constexpr (std::is_same_v<T, half> && Integral<N>) {
    constexpr auto highest = static_cast<std::int64_t>(static_cast<float>(std::numeric_limits<T>::max()));
    const T rounded = number;
    if (rounded > highest || rounded < -highest) detail::throw_unfit(+number, -highest, highest);
    return rounded;
  } else if constexpr (Complex<T> && !Complex<N>) {
    return T(static_cast<part_t<T>>(number));
  } else {
    return static_cast<T>(number);
  }
}

/// `leaf` is `argument` or `literal`.
template <class T>
Ref host_node(T number, Ref (*leaf)(Type, std::uint64_t) = detail::argument) {
  if constexpr (Complex<T>) {
    return detail::apply(Op::MakeComplex, detail::host_node(number.real(), leaf),
                         detail::host_node(number.imag(), leaf));
  } else {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &number, sizeof number);
    return leaf(type_code<T>, bits);
  }
}

/// An operand that is a number, as one node of type T.
template <class T, class X>
Ref node_as(X x) {
  using U = element_t<X>;
  if constexpr (!Number<T> || !Number<U> || std::is_same_v<X, Invalid>) {
    return {};  // Only after a failed static_assert.
  } else if constexpr (!Handle<X>) {
    return detail::host_node(detail::host_cast<T>(static_cast<U>(x)));
  } else if constexpr (HostOperand<X>) {
    return detail::host_node(detail::host_cast<T>(x.number), detail::literal);
  } else if constexpr (type_code<T> == type_code<U>) {
    return std::move(detail::refs_of(x)[0]);
  } else {
    return detail::cast(std::move(detail::refs_of(x)[0]), type_code<T>);
  }
}

template <class T, class X>
void put_unchecked(X x, Ref* out) {
  if constexpr (!SameShape<T, element_t<X>>) {
    *out = detail::node_as<T>(std::move(x));
  } else if constexpr (Handle<X> && detail::same_layout<T, element_t<X>>()) {
    for (Ref& ref : detail::refs_of(x)) *out++ = std::move(ref);
  } else {
    detail::check_field_count<T>();
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::put_unchecked<member_t<T, I>>(detail::take_member<I>(x), out + field_offset<T, I>), ...);
    }
    (Members<T>{});
  }
}

/// Writes the fields of `x`, as an element of type T, from `out` on.
template <class T, Fit fit, class X>
void put(X x, Ref* out) {
  if constexpr (!Operand<X> && fit == Fit::Init) {
    static_assert(never<X>,
                  "fusevec: init is a number, a Val or a record, and comes before op: write (..., init, op)");
  } else if constexpr (!Operand<X>) {
    static_assert(
        never<X>,
        "fusevec: expected an array, a Val, a number or a record: put host data in an fv::Vector first");
  } else if constexpr (constexpr Misfit why = detail::misfit<T, X>(fit); why == Misfit::None) {
    detail::put_unchecked<T>(std::move(x), out);
  } else if constexpr (fit == Fit::State) {
    static_assert(never<X>,
                  "fusevec: a loop's body must return the type of its init: give init that type, or fv::cast "
                  "the result");
  } else if constexpr (fit == Fit::Result && Boolean<T>) {
    static_assert(
        never<X>,
        "fusevec: a sum of bools is not a bool: write fv::cast<int>(x), or use fv::cumsum or fv::count");
  } else if constexpr (fit == Fit::Result) {
    static_assert(never<X>, "fusevec: op must return the element type: fv::cast its result, or the array");
  } else if constexpr (why == Misfit::Fractional) {
    static_assert(never<X>,
                  "fusevec: a floating value for integer elements: write an integer, or fv::cast the array");
  } else if constexpr (why == Misfit::Wider) {
    static_assert(never<X>,
                  "fusevec: init is wider than the elements, whose type is kept: write T{init}, fv::cast the "
                  "array, or use fv::sum or fv::cumsum");
  } else {
    static_assert(never<X>, "fusevec: the element types differ: write fv::cast<T>(x)");
  }
}

template <class T, Fit fit = Fit::Cast, class X>
Fields fields_as(X x) {
  Fields fields(field_count<T>);
  detail::put<T, fit>(std::move(x), fields.data());
  return fields;
}

/// An operand's fields in its own type.
template <class X>
Fields fields_of(X x) {
  return detail::fields_as<element_t<X>>(std::move(x));
}

/// As `fields_as`, where an array will not do.
template <class T, Fit fit, class X>
Fields single_as(X x) {
  static_assert(!ArrayOperand<X>,
                "fusevec: expected one value, not an array: pick an element with x[i], or reduce it");
  return detail::fields_as<T, fit>(std::move(x));
}

}  // namespace fusevec::detail
