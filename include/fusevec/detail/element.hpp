#pragma once

// Element types, and how a record splits into fields.

#include <array>
#include <boost/hana/accessors.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <complex>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "fusevec/detail/ref.hpp"
#include "fusevec/half.hpp"

namespace fusevec::detail {

/// False, but only once a template is instantiated.
template <class...>
inline constexpr bool never = false;

template <class T>
concept Boolean = std::is_same_v<T, bool>;
template <class T>
concept Integral = std::is_integral_v<T> && sizeof(T) <= 8;
template <class T>
concept Integer = Integral<T> && !Boolean<T>;
template <class T>
concept ShortFloat = std::is_same_v<T, half> || std::is_same_v<T, bfloat16>;
template <class T>
concept Floating = std::is_same_v<T, float> || std::is_same_v<T, double> || ShortFloat<T>;
template <class T>
concept Complex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;
template <class T>
concept Real = Integral<T> || Floating<T>;
/// An element of one field.
template <class T>
concept Number = Real<T> || Complex<T>;

template <class T>
inline constexpr Type type_code = [] {
  constexpr int log_size = std::countr_zero(sizeof(T));
  if (Boolean<T>) return Type::Bool;
  if (Integer<T>)
    return static_cast<Type>(static_cast<int>(std::is_signed_v<T> ? Type::I8 : Type::U8) + log_size);
  if (ShortFloat<T>) return std::is_same_v<T, half> ? Type::F16 : Type::BF16;
  if (Complex<T>) return sizeof(T) == 8 ? Type::C64 : Type::C128;
  return sizeof(T) == 4 ? Type::F32 : Type::F64;
}();

template <class T>
inline constexpr bool is_tuple = false;
template <class... Ts>
inline constexpr bool is_tuple<std::tuple<Ts...>> = true;
template <class A, class B>
inline constexpr bool is_tuple<std::pair<A, B>> = true;

/// A `std::tuple` or a `std::pair`.
template <class T>
concept Tuple = is_tuple<T>;
template <class T>
concept Struct = std::is_class_v<T> && !Tuple<T> && !Number<T> && boost::hana::Struct<T>::value;
template <class T>
concept Record = Tuple<T> || Struct<T>;

/// A tuple of `Members`; a pair if `Model` is one.
template <class Model, class... Members>
struct TupleLike {
  using type = std::tuple<Members...>;
};
template <class A, class B, class First, class Second>
struct TupleLike<std::pair<A, B>, First, Second> {
  using type = std::pair<First, Second>;
};

template <class T>
inline constexpr std::size_t member_count = 0;
template <Tuple T>
inline constexpr std::size_t member_count<T> = std::tuple_size_v<T>;
template <Struct T>
inline constexpr std::size_t member_count<T> =
    decltype(boost::hana::length(boost::hana::accessors<T>()))::value;

template <class T>
using Members = std::make_index_sequence<member_count<T>>;

template <std::size_t I, class R>
constexpr decltype(auto) host_member(R&& record) {
  using T = std::remove_cvref_t<R>;
  if constexpr (Tuple<T>) {
    return std::get<I>(std::forward<R>(record));
  } else {
    return boost::hana::second(boost::hana::at_c<I>(boost::hana::accessors<T>()))(record);
  }
}

template <class T, std::size_t I>
using member_t = std::remove_cvref_t<decltype(detail::host_member<I>(std::declval<T&>()))>;

template <class... Ts>
struct List {
  template <class... Us>
  List<Ts..., Us...> operator+(List<Us...>) const;

  static constexpr std::size_t size = sizeof...(Ts);
  static constexpr bool numbers = size > 0 && (Number<Ts> && ...);
  static constexpr bool ordered = (!Complex<Ts> && ...);
  static constexpr std::array<Type, size> codes{type_code<Ts>...};
};

/// The types of T's fields, in depth-first order.
template <class T, class = Members<T>>
struct Leaves {
  using type = List<T>;
};
template <class T, std::size_t... I>
requires(sizeof...(I) > 0) struct Leaves<T, std::index_sequence<I...>> {
  using type = decltype((typename Leaves<member_t<T, I>>::type{} + ...));
};

template <class T>
concept Element = std::is_same_v<T, std::remove_cvref_t<T>> && Leaves<T>::type::numbers;
/// Holds no complex number.
template <class T>
concept Ordered = Leaves<T>::type::ordered;

template <class T>
inline constexpr std::size_t field_count = Leaves<T>::type::size;

/// The number of fields before member I.
template <class T, std::size_t I>
inline constexpr std::size_t field_offset = field_offset<T, I - 1> + field_count<member_t<T, I - 1>>;
template <class T>
inline constexpr std::size_t field_offset<T, 0> = 0;

/// Records whose members correspond one to one.
template <class A, class B>
concept SameShape = (Tuple<A> && Tuple<B> && member_count<A> == member_count<B>) ||
                    (Struct<A> && std::is_same_v<A, B>);

/// Types that differ at most in name, as `long` and `long long`, or a pair and a tuple.
template <class A, class B>
constexpr bool same_layout() {
  if constexpr (std::is_same_v<A, B>) {
    return true;
  } else if constexpr (SameShape<A, B>) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (same_layout<member_t<A, I>, member_t<B, I>>() && ...);
    }
    (Members<A>{});
  } else {
    return Number<A> && Number<B> && type_code<A> == type_code<B>;
  }
}

/// Calls `visit` on each field of a host element, in order.
template <class T, class Visit>
void each_field(T& element, const Visit& visit) {
  if constexpr (Record<std::remove_const_t<T>>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::each_field(detail::host_member<I>(element), visit), ...);
    }
    (Members<std::remove_const_t<T>>{});
  } else {
    visit(element);
  }
}

}  // namespace fusevec::detail
