#pragma once

// Printing evaluates and waits. Numbers follow the stream's format; 8-bit integers print as numbers.

#include <functional>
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

/// The elements that are printed, in order: all, or past 1,000 the first and last three along each axis.
FUSEVEC_API Fields shown_elements(Fields evaluated);
/// `print(out, k)` prints the kth of those.
FUSEVEC_API void print_nested(std::ostream& out, const Shape& shape,
                              const std::function<void(std::ostream&, std::size_t)>& print);

}  // namespace detail

/// Prints `[1, 2, 3]`, records as `(1, 2.5)`, and other ranks as nested rows. A width applies to each number.
template <class T>
std::ostream& operator<<(std::ostream& out, const Expr<T>& x) {
  if (x.rank() != 1) {
    const Vector<T> whole = x;
    const std::vector<T> shown =
        detail::wrap<Expr<T>>(detail::shown_elements(detail::fields_of(whole))).to_host();
    detail::print_nested(out, whole.shape(), [&, width = out.width(0)](std::ostream& cell, std::size_t k) {
      detail::print_element<T>(cell, shown[k], width);
    });
    return out;
  }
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
