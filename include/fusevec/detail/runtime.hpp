#pragma once

// Evaluation and memory without their C++ types. An "evaluated" Ref is a field of a Vector or a Scalar.

#include <optional>
#include <span>

#include "fusevec/detail/ref.hpp"
#include "fusevec/device.hpp"
#include "fusevec/plan.hpp"

namespace fusevec::detail {

/// Plans `roots` together, queues the work, and replaces each by its evaluated result.
/// `destinations` is empty, or holds for each root the field that the caller then assigns it to (or null):
/// memory that only those fields and the roots refer to may be updated in place. They are unchanged if this
/// throws.
FUSEVEC_API void evaluate(std::span<Ref> roots, std::span<const Ref* const> destinations = {});
FUSEVEC_API void evaluate_into(void* pointer, Index n, Ref root);
FUSEVEC_API Plan explain(std::span<const Ref> roots);

/// The length of any array. Waits if it depends on data, and evaluates it first if it is lazy.
FUSEVEC_API Index size(const Ref& array);
/// The device that holds the node's operands, or the one that would evaluate it now.
FUSEVEC_API Device device_of(const Ref& node);

/// Without a device: the scope's, else the default.
FUSEVEC_API Ref allocate(Type type, Index n, const std::optional<Device>& device);
FUSEVEC_API Ref upload(Type type, const void* elements, Index n, const std::optional<Device>& device);
FUSEVEC_API Ref borrow(Type type, const void* pointer, Index n, const Device& device);
/// An array of no elements that belongs to no device: what a default or moved-from Vector holds.
FUSEVEC_API Ref empty_array(Type type);

/// Waits, and copies all of an evaluated array or single value to the host.
FUSEVEC_API void download(const Ref& evaluated, void* elements);
FUSEVEC_API Ref transfer(const Ref& evaluated, const Device& device);
FUSEVEC_API const void* data(const Ref& evaluated);
/// Gives `evaluated` memory that nothing else refers to, with the same contents.
FUSEVEC_API void* mutable_data(Ref& evaluated);

}  // namespace fusevec::detail
