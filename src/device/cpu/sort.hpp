#pragma once

#include <cstddef>
#include <functional>

#include "device/work.hpp"

namespace fusevec::device::cpu {

/// Sorts host memory on oneTBB's threads and returns when done; the result does not depend on their number.
/// All calls of `allocate` come before the first write to a spare.
SortResult radix_sort(SortRequest request, const std::function<MemoryPtr(std::size_t bytes)>& allocate);

}  // namespace fusevec::device::cpu
