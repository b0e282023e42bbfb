#pragma once

// Comparing and printing host elements of every type, records included.

#include <gtest/gtest.h>

#include <algorithm>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/members.hpp>
#include <boost/hana/unpack.hpp>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusevec::test {

template <class T>
concept TupleLike = requires {
  std::tuple_size<T>::value;
};

template <class T>
concept ComplexNumber = std::is_same_v<T, std::complex<typename T::value_type>>;

template <class S>
auto fields_of(const S& record) {
  return boost::hana::unpack(boost::hana::members(record),
                             [](auto... field) { return std::tuple(field...); });
}

/// Equal bit for bit, except that all NaNs are alike.
template <class T>
bool identical(const T& a, const T& b) {
  if constexpr (std::is_integral_v<T>) {
    return a == b;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  } else if constexpr (ComplexNumber<T>) {
    return identical(a.real(), b.real()) && identical(a.imag(), b.imag());
  } else if constexpr (TupleLike<T>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (identical(std::get<I>(a), std::get<I>(b)) && ...);
    }
    (std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (boost::hana::Struct<T>::value) {
    return identical(fields_of(a), fields_of(b));
  } else {
    return identical(static_cast<float>(a), static_cast<float>(b));
  }
}

/// Within `tolerance` of `expected`, relatively; subnormal numbers count as the smallest normal one.
template <class T>
bool within(const T& actual, const T& expected, double tolerance) {
  const auto size = std::abs(expected);
  return std::isfinite(size) && std::abs(actual - expected) <=
                                    tolerance * std::max(size, std::numeric_limits<decltype(size)>::min());
}

template <class T>
std::string describe(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return (testing::Message() << +value).GetString();
  } else if constexpr (ComplexNumber<T>) {
    return describe(value.real()) + " + " + describe(value.imag()) + "i";
  } else if constexpr (TupleLike<T>) {
    return std::apply([](const auto&... field) { return "(" + ((describe(field) + ";") + ...) + ")"; },
                      value);
  } else if constexpr (boost::hana::Struct<T>::value) {
    return describe(fields_of(value));
  } else {
    return describe(static_cast<float>(value));
  }
}

/// Empty if the two agree, else where they first differ. A `tolerance` of zero asks for identical elements.
template <class T>
std::string difference(const std::vector<T>& actual, const std::vector<T>& expected, double tolerance = 0) {
  const std::size_t n = expected.size();
  if (actual.size() != n) return describe(actual.size()) + " elements, not " + describe(n);
  if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
    if (n == 0 || std::memcmp(actual.data(), expected.data(), n * sizeof(T)) == 0) return {};
  }
  for (std::size_t i = 0; i < n; ++i) {
    if (identical<T>(actual[i], expected[i])) continue;
    if constexpr (std::is_floating_point_v<T> || ComplexNumber<T>) {
      if (tolerance > 0 && within(actual[i], expected[i], tolerance)) continue;
    }
    return "element " + describe(i) + " of " + describe(n) + " is " + describe<T>(actual[i]) + ", not " +
           describe<T>(expected[i]);
  }
  return {};
}

}  // namespace fusevec::test
