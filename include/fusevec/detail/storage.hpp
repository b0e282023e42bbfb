#pragma once

// Moves typed elements between the host and a device, a field at a time, and evaluates into a handle.

#include <cstring>
#include <iterator>
#include <memory>
#include <optional>

#include "fusevec/detail/convert.hpp"

namespace fusevec::detail {

template <class R>
concept HostRange = !Handle<std::remove_cvref_t<R>> && requires(R & range) {
  std::ranges::begin(range);
  std::ranges::size(range);
};

template <class R>
using range_element_t = std::iter_value_t<decltype(std::ranges::begin(std::declval<R&>()))>;

template <class R, class T>
concept RangeOf =
    HostRange<R> && !Handle<range_element_t<R>> && std::is_constructible_v<T, range_element_t<R>>;

template <class T>
using Buffer = std::unique_ptr<T[]>;

template <class T>
Buffer<T> make_buffer(Index n) {
  return Buffer<T>(new T[static_cast<std::size_t>(n)]);
}

/// Calls `visit(field, offset)` with a sample of each field of T and its offset in bytes.
template <class T, class Visit>
void each_offset(const Visit& visit) {
  const T sample{};
  detail::each_field(sample, [&](const auto& field) {
    visit(field, reinterpret_cast<const char*>(&field) - reinterpret_cast<const char*>(&sample));
  });
}

/// Calls `visit(column)` with a pointer to `n` contiguous values of each field in turn.
template <class T, class Visit>
void each_column(const T* elements, Index n, const Visit& visit) {
  if constexpr (Number<T>) {
    visit(elements);
  } else {
    detail::check_field_count<T>();
    detail::each_offset<T>([&]<class F>(const F&, std::ptrdiff_t offset) {
      const Buffer<F> column = detail::make_buffer<F>(n);
      for (Index i = 0; i < n; ++i) {
        column.get()[i] = *reinterpret_cast<const F*>(reinterpret_cast<const char*>(elements + i) + offset);
      }
      visit(static_cast<const F*>(column.get()));
    });
  }
}

/// The same for a host range whose elements convert to T.
template <class T, class R, class Visit>
void each_column(R& range, const Visit& visit) {
  using U = range_element_t<R>;
  const auto n = static_cast<Index>(std::ranges::size(range));
  auto next = std::ranges::begin(range);
  if constexpr (std::contiguous_iterator<decltype(next)> && std::is_same_v<T, U>) {
    detail::each_column<T>(std::to_address(next), n, visit);
  } else {
    const Buffer<T> elements = detail::make_buffer<T>(n);
    for (Index i = 0; i < n; ++i, ++next) elements.get()[i] = static_cast<T>(*next);
    detail::each_column<T>(elements.get(), n, visit);
  }
}

template <class T, class R>
void upload_range(R& range, const std::optional<Device>& device, Ref* out) {
  const auto n = static_cast<Index>(std::ranges::size(range));
  detail::each_column<T>(
      range, [&]<class F>(const F* column) { *out++ = detail::upload(type_code<F>, column, n, device); });
}

/// `fields` are evaluated, and hold `n` elements.
template <class T>
void download_elements(const Ref* fields, Index n, T* elements) {
  if constexpr (Number<T>) {
    detail::download(*fields, elements);
  } else {
    detail::each_offset<T>([&]<class F>(const F&, std::ptrdiff_t offset) {
      const Buffer<F> column = detail::make_buffer<F>(n);
      detail::download(*fields++, column.get());
      for (Index i = 0; i < n; ++i) {
        *reinterpret_cast<F*>(reinterpret_cast<char*>(elements + i) + offset) = column.get()[i];
      }
    });
  }
}

/// The evaluated fields of a lazy or evaluated handle.
template <Handle H>
Refs<element_t<H>> evaluated(H handle) {
  detail::evaluate(detail::refs_of(handle));
  return std::move(Access::refs(handle));
}

/// Lists a destination's fields for `evaluate`.
template <Handle H>
void list_destinations(H& destination, const Ref** out) {
  for (const Ref& ref : Access::refs(destination)) *out++ = ref ? &ref : nullptr;
}

/// Evaluates `value` into a Vector or a Scalar, in place where nothing else refers to its memory.
template <Handle H, class X>
void store(H& destination, X value) {
  using T = element_t<H>;
  Refs<T> roots;
  detail::put<T, Fit::Same>(std::move(value), roots.data());
  std::array<const Ref*, field_count<T>> destinations{};
  detail::list_destinations(destination, destinations.data());
  detail::evaluate(roots, destinations);
  Access::refs(destination) = std::move(roots);
}

template <class T>
constexpr void check_one_field() {
  static_assert(
      Number<T>,
      "fusevec: records are stored a field per buffer: take a field with fv::get<I>(x) or x[&S::member]");
}

/// The evaluated node of a Vector or a Scalar of numbers, even a default-constructed one.
template <Handle H>
Ref& stored(H& handle) {
  detail::check_one_field<element_t<H>>();
  if (!Access::refs(handle)[0]) detail::evaluate(detail::refs_of(handle));
  return Access::refs(handle)[0];
}

template <Handle H>
H transferred(H handle, const Device& device) {
  auto fields = detail::evaluated(std::move(handle));
  for (Ref& field : fields) field = detail::transfer(field, device);
  return detail::wrap<H>(fields.data());
}

template <class T>
void refuse_temporary() {
  static_assert(never<T>,
                "fusevec: assigning to a temporary changes nothing: write v.set(i, value), v.write(offset, "
                "e) or v = fv::scatter(v, ...)");
}

template <class T>
void refuse_condition() {
  static_assert(never<T>,
                "fusevec: a lazy value cannot steer host code: write fv::where(condition, a, b), or wait for "
                "it with .get()");
}

template <class T>
struct CheckElement {
  static_assert(Element<T>,
                "fusevec: an element is a bool, an integer, a float, a std::complex, or a std::tuple or "
                "Boost.Hana struct of these");
  static constexpr bool value = true;
};

}  // namespace fusevec::detail
