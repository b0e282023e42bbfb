#pragma once

// Buffer nodes and their memory, for the rest of the runtime.

#include "device/stream.hpp"

namespace fusevec::runtime {

/// A Buffer node for all of `memory`, which is someone else's and stays alive as long as the node.
graph::Ref import_buffer(graph::Type type, device::MemoryPtr memory, Index n, const device::Device& device);

/// Throws a ValueError or ShapeError that names `operation`, unless these could be `n` elements.
void check_foreign_memory(const char* operation, graph::Type type, const void* pointer, Index n);

/// The length of an evaluated array. If it depends on data, this waits for it once and gives back capacity
/// that the array does not use.
Index settle(const graph::Ref& evaluated_array);

/// The address of the first element, for the user's own work. `loan` holds only under a Scope with a stream.
void* expose(const graph::Ref& evaluated, device::Access access, device::Loan loan);

}  // namespace fusevec::runtime
