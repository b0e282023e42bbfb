#pragma once

// Single values.

#include "fusevec/detail/indices.hpp"
#include "fusevec/detail/storage.hpp"

namespace fusevec {

/// One lazy value. It owns its operands and remembers no result. By default it is zero.
template <class T>
class Val {
  static_assert(detail::CheckElement<T>::value);

 public:
  using value_type = T;

  Val() = default;
  Val(const Val&) = default;
  Val(Val&&) noexcept = default;
  ~Val() = default;

  /// From a host number or record, or a tuple of numbers and `Val`s.
  template <class X = T>
  requires(!std::is_base_of_v<Val, X> && detail::SingleOperand<X> &&
           detail::Record<T> == detail::Record<detail::element_t<X>>) Val(X value) {
    detail::put<T, detail::Fit::Same>(std::move(value), refs_.data());
  }

  Val& operator=(const Val&) & = default;
  Val& operator=(Val&&) & noexcept = default;
  template <class X>
  void operator=(const X&) && {
    detail::refuse_temporary<X>();
  }

  /// Evaluates it, waits, and gives the value.
  T get() const {
    T value{};
    detail::download_elements(detail::evaluated(*this).data(), 1, &value);
    return value;
  }

  /// The device that holds its operands, or else the one that would evaluate it now.
  Device device() const { return detail::device_of(detail::take(*this)); }

  /// A member of a struct: `p[&Point::x]`.
  template <class M, class S>
  Val<M> operator[](M S::*member) const& {
    return detail::named_member(*this, member);
  }
  template <class M, class S>
  Val<M> operator[](M S::*member) && {
    return detail::named_member(std::move(*this), member);
  }

  /// Member I of a record. Structured bindings call it once for each member, so it consumes nothing.
  template <std::size_t I>
  requires(I < detail::member_count<T>) auto get() const {
    Val copy = *this;
    return detail::take_member<I>(copy);
  }

  explicit operator bool() const {
    detail::refuse_condition<T>();
    return false;
  }

 private:
  friend detail::Access;
  detail::Refs<T> refs_;
};

/// One value on a device. Constructing or assigning it from a `Val` evaluates that, without waiting.
template <class T>
class Scalar : public Val<T> {
 public:
  Scalar() = default;
  Scalar(const Scalar&) = default;
  Scalar(Scalar&&) noexcept = default;
  ~Scalar() = default;

  template <class X = T>
  requires(!std::is_base_of_v<Scalar, X> && detail::SingleOperand<X> &&
           detail::Record<T> == detail::Record<detail::element_t<X>>) Scalar(X value) {
    detail::store(*this, std::move(value));
  }

  /// Copies a host value to `device`, with no kernel.
  Scalar(const T& value, const Device& device) {
    detail::Ref* field = detail::Access::refs(*this).data();
    detail::each_column<T>(&value, 1, [&]<class F>(const F* one) {
      *field++ = detail::upload_one(detail::type_code<F>, one, device);
    });
  }

  Scalar& operator=(const Scalar&) & = default;
  Scalar& operator=(Scalar&&) & noexcept = default;
  template <class X>
  requires(!std::is_base_of_v<Scalar, X> && detail::SingleOperand<X>) Scalar& operator=(X value) & {
    detail::store(*this, std::move(value));
    return *this;
  }
  template <class X>
  void operator=(const X&) && {
    detail::refuse_temporary<X>();
  }

  /// The same value on `device`.
  Scalar to(const Device& device) const { return detail::transferred(*this, device); }
};

template <detail::SingleOperand X>
Val(X) -> Val<detail::element_t<X>>;
template <detail::SingleOperand X>
Scalar(X) -> Scalar<detail::element_t<X>>;

template <class T>
struct detail::types::Literal : Val<T> {
  explicit Literal(T value)
      : Val<T>(detail::wrap<Val<T>>(detail::host_node(value, detail::literal))), number(value) {}

  T number;
};

/// A host number that is written into the kernel's source, so each new value compiles a new kernel.
/// Like any host number, it takes the other operand's type.
template <detail::Number T>
detail::types::Literal<T> literal(T number) {
  return detail::types::Literal<T>(number);
}

}  // namespace fusevec
