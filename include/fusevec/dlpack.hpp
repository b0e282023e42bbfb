#pragma once

// Sharing arrays with PyTorch, CuPy, JAX, NumPy and others, without a copy.

#include "fusevec/vector.hpp"

struct DLManagedTensor;

namespace fusevec {
namespace detail {

FUSEVEC_API DLManagedTensor* to_dlpack(Ref& evaluated);
FUSEVEC_API Ref from_dlpack(Type type, DLManagedTensor* tensor);

}  // namespace detail

/// A one-dimensional tensor over the memory of `v`, which is unshared first. The receiver calls its deleter.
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

/// Takes over a contiguous tensor of `T`, flattened in row-major order, and never writes to it. Its deleter
/// is called once no array and no queued work uses it. If this throws, the tensor is still the caller's.
template <class T>
Vector<T> from_dlpack(DLManagedTensor* tensor) {
  detail::check_one_field<T>();
  return detail::wrap<Vector<T>>(detail::from_dlpack(detail::Leaves<T>::type::codes[0], tensor));
}

}  // namespace fusevec
