#pragma once

// Printing evaluates and waits. Numbers follow the stream's format; 8-bit integers print as numbers.

#include <ostream>

#include "fusevec/vector.hpp"

namespace fusevec {
namespace detail {

template <class T>
void print_element(std::ostream& out, const T& element, std::streamsize width) {
  if constexpr (Record<T>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      ((out << (I == 0 ? "(" : ", "), detail::print_element(out, detail::host_member<I>(element), width)),
       ...);
    }
    (Members<T>{});
    out << ')';
  } else {
    out.width(width);
    out << static_cast<std::conditional_t<Boolean<T>, bool, decltype(+element)>>(element);
  }
}

}  // namespace detail

/// Prints `[1, 2, 3]`, and records as `(1, 2.5)`. A width applies to each number.
template <class T>
std::ostream& operator<<(std::ostream& out, const Expr<T>& x) {
  const std::vector<T> elements = x.to_host();
  const std::streamsize width = out.width(0);
  out << '[';
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (i > 0) out << ", ";
    detail::print_element<T>(out, elements[i], width);
  }
  return out << ']';
}

template <class T>
std::ostream& operator<<(std::ostream& out, const Val<T>& x) {
  const T value = x.get();
  detail::print_element(out, value, out.width(0));
  return out;
}

}  // namespace fusevec
