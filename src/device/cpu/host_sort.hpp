#pragma once

#include "device/device.hpp"

namespace fusevec::device::cpu {

/// Does Stream::sort now, in memory that the host can reach. It allocates from
/// `stream`, and calls `settle`, if given, before it touches any memory.
SortResult sort_on_host(Stream& stream, SortRequest request, const std::function<void()>& settle = {});

}  // namespace fusevec::device::cpu
