#pragma once

// Evaluation and memory without their C++ types. An "evaluated" Ref is a field of a Vector or a Scalar.

#include <optional>
#include <span>

#include "fusevec/detail/ref.hpp"
#include "fusevec/device.hpp"
#include "fusevec/plan.hpp"
#include "fusevec/profile.hpp"
#include "fusevec/shape.hpp"

namespace fusevec::detail {

/// `destinations` is empty, or holds for each root the field that the caller then assigns it to (or null).
/// Memory that only they and the roots refer to may be updated in place, unless this throws.
FUSEVEC_API void evaluate(std::span<Ref> roots, std::span<const Ref* const> destinations = {});
FUSEVEC_API void evaluate_into(void* pointer, Index n, Ref root);
FUSEVEC_API void prepare(std::span<const Ref> roots);
FUSEVEC_API Plan explain(std::span<const Ref> roots);
/// The plan that `evaluate` makes for these destinations.
FUSEVEC_API Plan explain(std::span<const Ref> roots, std::span<const Ref* const> destinations);
FUSEVEC_API Profile profile(std::span<const Ref> roots);

/// The length of any array. Waits if it depends on data, and evaluates it first if it is lazy.
FUSEVEC_API Index size(const Ref& array);
/// The device that holds the node's operands, or the one that would evaluate it now.
FUSEVEC_API Device device_of(const Ref& node);

/// Without a device: the scope's, else the default.
FUSEVEC_API Ref allocate(Type type, Index n, const std::optional<Device>& device);
FUSEVEC_API Ref upload(Type type, const void* elements, Index n, const std::optional<Device>& device);
FUSEVEC_API Ref upload_one(Type type, const void* value, const Device& device);
FUSEVEC_API Ref borrow(Type type, const void* pointer, Index n, const Device& device);
/// `strides` count elements, and may be zero or negative. Without any, the elements are in row-major order.
FUSEVEC_API Ref borrow(Type type, const void* pointer, const Shape& shape, std::span<const Index> strides,
                       const Device& device);
/// An array of no elements that belongs to no device: what a default or moved-from Vector holds.
FUSEVEC_API Ref empty_array(Type type);

/// Waits, and copies all of an evaluated array or single value to the host.
FUSEVEC_API void download(const Ref& evaluated, void* elements);
/// Gives `evaluated` memory that nothing else refers to, with the same contents. It waits only for a length.
FUSEVEC_API void unshare(Ref& evaluated);
/// Replaces all of an unshared array.
FUSEVEC_API void upload_over(const Ref& evaluated, const void* elements);
FUSEVEC_API Ref transfer(const Ref& evaluated, const Device& device);
FUSEVEC_API const void* data(const Ref& evaluated);
/// Unshares it first.
FUSEVEC_API void* mutable_data(Ref& evaluated);

}  // namespace fusevec::detail
