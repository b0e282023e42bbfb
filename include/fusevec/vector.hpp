#pragma once

// Arrays.

#include <initializer_list>
#include <span>
#include <vector>

#include "fusevec/selectors.hpp"
#include "fusevec/val.hpp"

namespace fusevec {

/// A lazy array. It owns its operands and remembers no result. By default it is empty.
template <class T>
class Expr {
  static_assert(detail::CheckElement<T>::value);

 public:
  using value_type = T;

  Expr() = default;
  Expr(const Expr&) = default;
  Expr(Expr&&) noexcept = default;
  ~Expr() = default;

  /// From the same type under another name, as `long` for `long long`. Any other needs `cast`.
  template <class U>
  requires(!std::is_same_v<T, U>) Expr(Expr<U> other) {
    detail::put<T, detail::Fit::Same>(std::move(other), refs_.data());
  }

  Expr& operator=(const Expr&) & = default;
  Expr& operator=(Expr&&) & noexcept = default;
  template <class X>
  void operator=(const X&) && {
    detail::refuse_temporary<X>();
  }

  /// The number of elements. It waits if that depends on data; `length` does not.
  Index size() const { return refs_[0] ? detail::size(refs_[0]) : 0; }
  bool empty() const { return size() == 0; }

  /// The extents. It waits if that of axis 0 depends on data.
  Shape shape() const { return detail::shape_of(detail::take(*this)); }
  int rank() const { return refs_[0] ? detail::rank_of(refs_[0]) : 1; }
  /// A negative axis counts from the end. Only axis 0 may wait.
  Index extent(detail::HostIndex axis) const { return detail::extent_of(detail::take(*this), axis.value); }

  /// The device that holds its operands, or else the one that would evaluate it now.
  Device device() const { return detail::device_of(detail::take(*this)); }

  /// Evaluates it, waits, and gives the elements in row-major order.
  std::vector<T> to_host() const {
    const auto fields = detail::evaluated(*this);
    const Index n = detail::size(fields[0]);
    if constexpr (detail::Boolean<T>) {
      const auto flags = detail::make_buffer<bool>(n);
      detail::download(fields[0], flags.get());
      return std::vector<bool>(flags.get(), flags.get() + n);
    } else {
      std::vector<T> elements(static_cast<std::size_t>(n));
      detail::download_elements(fields.data(), n, elements.data());
      return elements;
    }
  }

  /// As `to_host`, into host memory of the same length.
  void copy_to(std::span<T> host) const {
    const auto fields = detail::evaluated(*this);
    const Index n = detail::size(fields[0]);
    if (n != std::ssize(host)) {
      throw ShapeError("copy_to: the array has " + std::to_string(n) + " elements but the span has " +
                       std::to_string(host.size()) + ": give them one length, with fv::slice or subspan");
    }
    detail::download_elements(fields.data(), n, host.data());
  }

  /// One index gives a `Val`, an array of indices an `Expr`. Each index is checked.
  template <class I>
  detail::Lazy<T, I> operator[](I indices) const& {
    return detail::gathered<detail::Lazy<T, I>>(*this, std::move(indices));
  }
  template <class I>
  detail::Lazy<T, I> operator[](I indices) && {
    return detail::gathered<detail::Lazy<T, I>>(std::move(*this), std::move(indices));
  }
  Expr operator[](std::initializer_list<detail::Position> indices) const& {
    return detail::gathered<Expr>(*this, indices);
  }
  Expr operator[](std::initializer_list<detail::Position> indices) && {
    return detail::gathered<Expr>(std::move(*this), indices);
  }

  /// A view, by one selector for each axis. If all are integers, it is a `Val`, and each is checked.
  template <class... S>
  detail::Selected<T, S...> operator()(S... selectors) const& {
    return detail::selected(*this, std::move(selectors)...);
  }
  template <class... S>
  detail::Selected<T, S...> operator()(S... selectors) && {
    return detail::selected(std::move(*this), std::move(selectors)...);
  }

  /// A member of each struct: `points[&Point::x]`.
  template <class M, class S>
  Expr<M> operator[](M S::*member) const& {
    return detail::named_member(*this, member);
  }
  template <class M, class S>
  Expr<M> operator[](M S::*member) && {
    return detail::named_member(std::move(*this), member);
  }

  /// Member I of a record. Structured bindings call it once for each member, so it consumes nothing.
  template <std::size_t I>
  requires(I < detail::member_count<T>) auto get() const {
    Expr copy = *this;
    return detail::take_member<I>(copy);
  }

  explicit operator bool() const {
    static_assert(detail::never<T>,
                  "fusevec: an array is not a condition: write fv::where(mask, a, b), fv::any(mask).get() or "
                  "fv::all(mask).get()");
    return false;
  }

 private:
  friend detail::Access;
  detail::Refs<T> refs_;
};

/// An array on a device. Copies share memory until one of them changes.
/// Constructing or assigning it from an `Expr` evaluates that, without waiting.
template <class T>
class Vector : public Expr<T> {
 public:
  Vector() = default;
  Vector(const Vector&) = default;
  Vector(Vector&&) noexcept = default;
  ~Vector() = default;

  /// Copies host elements to `device`; without one, to the scope's or the default.
  Vector(std::initializer_list<T> elements, const std::optional<Device>& device = {}) {
    detail::upload_range<T>(elements, device, detail::Access::refs(*this).data());
  }
  template <detail::RangeOf<T> Range>
  Vector(Range&& elements, const std::optional<Device>& device = {}) {
    static_assert(!std::is_same_v<std::remove_cvref_t<Range>, Shape>,
                  "fusevec: for an array of that shape write fv::zeros<T>(shape), fv::full(shape, value) or "
                  "fv::Vector<T>::uninitialized(shape)");
    detail::upload_range<T>(elements, device, detail::Access::refs(*this).data());
  }

  /// The same with a shape, which the elements fill in row-major order.
  template <detail::RangeOf<T> Range = std::initializer_list<T>>
  Vector(Range&& elements, const detail::ShapeOf<1>& shape, const std::optional<Device>& device = {})
      : Vector(shaped(Vector(elements, device), shape.shape, "Vector")) {}

  template <class U>
  Vector(Expr<U> e) {
    detail::store(*this, std::move(e));
  }

  template <detail::Integer N, class... Rest>
  explicit Vector(N, const Rest&...) {
    static_assert(detail::never<N>,
                  "fusevec: for n elements write fv::zeros<T>(n), fv::full(n, value) or "
                  "fv::Vector<T>::uninitialized(n)");
  }

  /// `n` elements of unspecified value.
  static Vector uninitialized(detail::HostIndex n, const std::optional<Device>& device = {}) {
    detail::Refs<T> fields;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      fields[i] = detail::allocate(detail::Leaves<T>::type::codes[i], n.value, device);
    }
    return detail::wrap<Vector>(fields.data());
  }

  static Vector uninitialized(const detail::ShapeOf<2>& shape, const std::optional<Device>& device = {}) {
    constexpr std::string_view name = "Vector::uninitialized";
    return shaped(uninitialized(detail::checked_size(shape.shape, name), device), shape.shape, name);
  }

  Vector& operator=(const Vector&) & = default;
  Vector& operator=(Vector&&) & noexcept = default;
  /// Acts as if `e` finished first. Memory that nothing else refers to is updated in place.
  template <class U>
  Vector& operator=(Expr<U> e) & {
    detail::store(*this, std::move(e));
    return *this;
  }
  template <class X>
  void operator=(const X&) && {
    detail::refuse_temporary<X>();
  }

  /// The same elements on `device`.
  Vector to(const Device& device) const { return detail::transferred(*this, device); }

  /// Replaces all elements by a host range of the same length. It allocates only if the memory is shared.
  template <detail::RangeOf<T> Range = std::initializer_list<T>>
  void copy_from(Range&& elements) {
    const Index n = this->size();
    if (n != std::ranges::ssize(elements)) {
      throw ShapeError("copy_from: the array has " + std::to_string(n) + " elements but the range has " +
                       std::to_string(std::ranges::size(elements)) + ": use write(offset, range) for a part");
    }
    if (n == 0) return;
    // All first, so that an OutOfMemory changes no field.
    for (detail::Ref& field : detail::Access::refs(*this)) detail::unshare(field);
    detail::Ref* field = detail::Access::refs(*this).data();
    detail::each_column<T>(elements, [&](const void* column) { detail::upload_over(*field++, column); });
  }

  /// Replaces the elements from `offset` on by those of an array, a host range or a braced list.
  template <class U>
  void write(detail::HostIndex offset, Expr<U> e) {
    detail::Fields values = detail::fields_as<T, detail::Fit::Widen>(std::move(e));
    values = detail::overwrite(detail::fields_of(*this), offset.value, std::move(values));
    detail::store(*this, detail::wrap<Expr<T>>(values.data()));
  }
  template <detail::RangeOf<T> Range = std::initializer_list<T>>
  void write(detail::HostIndex offset, Range&& elements) {
    write(offset, Vector(elements, this->device()));
  }

  /// Replaces a selection by an array or a value, which is broadcast to it. Acts as if `e` finished first.
  template <detail::Operand X = T>
  void write(const Selection& where, X e) {
    detail::Fields values = detail::fields_as<T, detail::Fit::Widen>(std::move(e));
    values = detail::overwrite(detail::fields_of(*this), where.selectors, std::move(values), true);
    detail::store(*this, detail::wrap<Expr<T>>(values.data()));
  }

  /// Replaces element `i`.
  template <class X = T>
  void set(detail::HostIndex i, X value) {
    detail::Fields fields = detail::single_as<T, detail::Fit::Widen>(std::move(value));
    fields = detail::overwrite_one(detail::fields_of(*this), i.value, std::move(fields));
    detail::store(*this, detail::wrap<Expr<T>>(fields.data()));
  }

  /// The elements' address on the device, valid until this `Vector` is next copied, used or changed.
  const T* data() const {
    Vector copy = *this;
    return static_cast<const T*>(detail::data(detail::stored(copy)));
  }
  /// As `data`, after making sure that nothing else refers to the memory.
  T* mutable_data() { return static_cast<T*>(detail::mutable_data(detail::stored(*this))); }

 private:
  static Vector shaped(Vector flat, const Shape& shape, std::string_view name) {
    return detail::wrap<Vector>(detail::shaped(detail::fields_of(std::move(flat)), shape, name));
  }
};

template <detail::HostRange Range, class... Rest>
Vector(Range&&, Rest...) -> Vector<detail::range_element_t<Range>>;
template <class T>
Vector(Expr<T>) -> Vector<T>;

/// The number of elements, without waiting for it.
template <class T>
Val<Index> length(Expr<T> x) {
  const detail::Fields fields = detail::fields_of(std::move(x));
  return detail::wrap<Val<Index>>(detail::length(fields[0]));
}

}  // namespace fusevec
