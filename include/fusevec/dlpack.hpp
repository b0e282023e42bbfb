#pragma once

// Sharing arrays with PyTorch, CuPy, JAX, NumPy and others, without a copy.

#include <concepts>

#include "fusevec/vector.hpp"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace fusevec {
namespace detail {

FUSEVEC_API DLManagedTensor* to_dlpack(Ref& evaluated);
FUSEVEC_API DLManagedTensorVersioned* to_dlpack_versioned(Ref& evaluated);
FUSEVEC_API Ref from_dlpack(Type type, DLManagedTensor* tensor, bool keeps_shape = false);
FUSEVEC_API Ref from_dlpack(Type type, DLManagedTensorVersioned* tensor, bool keeps_shape = false);

}  // namespace detail

/// A tensor with the shape and the memory of `v`, which is unshared first. The receiver calls its deleter.
/// A later update of `v` moves `v` to new memory and leaves the tensor as it was.
/// The elements are ready on return, or under a Scope with a stream, in the order of that stream.
template <class T>
[[nodiscard]] DLManagedTensor* to_dlpack(Vector<T>& v) {
  return detail::to_dlpack(detail::stored(v));
}
/// Evaluates `e` into a new tensor. A constant Vector is copied, since the receiver may write.
template <class T>
[[nodiscard]] DLManagedTensor* to_dlpack(Expr<T> e) {
  Vector<T> v(std::move(e));
  return fusevec::to_dlpack(v);
}

/// As `to_dlpack`, in the form of DLPack 1.0, which tells the receiver that it may write.
template <class T>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(Vector<T>& v) {
  return detail::to_dlpack_versioned(detail::stored(v));
}
template <class T>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(Expr<T> e) {
  Vector<T> v(std::move(e));
  return fusevec::to_dlpack_versioned(v);
}

/// Takes over a contiguous tensor of `T`, flattened in row-major order, and never writes to it. Its deleter
/// is called once no array and no queued work uses it. If this throws, the tensor is still the caller's.
template <class T>
Vector<T> from_dlpack(DLManagedTensor* tensor) {
  detail::check_one_field<T>();
  return detail::wrap<Vector<T>>(detail::from_dlpack(detail::Leaves<T>::type::codes[0], tensor));
}
/// The same for a tensor of DLPack 1, which may be read-only.
template <class T, std::same_as<DLManagedTensorVersioned> Tensor>
Vector<T> from_dlpack(Tensor* tensor) {
  detail::check_one_field<T>();
  return detail::wrap<Vector<T>>(detail::from_dlpack(detail::Leaves<T>::type::codes[0], tensor));
}

namespace qualified {
struct KeepShape {};
inline constexpr KeepShape keep_shape;
}  // namespace qualified

/// As those, with the tensor's shape. A tensor that is not in row-major order is copied.
template <class T, class Tensor>
requires(std::same_as<Tensor, DLManagedTensor> ||
         std::same_as<Tensor, DLManagedTensorVersioned>) Vector<T> from_dlpack(Tensor* tensor, KeepShape) {
  detail::check_one_field<T>();
  return detail::wrap<Vector<T>>(detail::from_dlpack(detail::Leaves<T>::type::codes[0], tensor, true));
}

}  // namespace fusevec
