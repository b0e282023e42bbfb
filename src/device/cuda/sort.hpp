#pragma once

#include <cstddef>
#include <functional>

#include "device/work.hpp"

namespace fusevec::device::cuda {

/// Queues a sort on `stream`, a CUstream whose device's primary context is current. Throws DeviceError.
/// `allocate` gives memory that this stream may use at once, and may be dropped while work on it is queued;
/// all calls of it come before the first write to a spare. From `sort_probe_threshold` keys on it waits for
/// the stream; the caller counts that as one host wait.
SortResult radix_sort(SortRequest request, const std::function<MemoryPtr(std::size_t bytes)>& allocate,
                      void* stream);

}  // namespace fusevec::device::cuda
