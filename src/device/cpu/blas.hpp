#pragma once

#include "device/work.hpp"

namespace fusevec::device::cpu {

/// Multiplies by CBLAS, on the CPU device's threads. Throws a DeviceError if there is no such library.
void multiply_by_blas(const ProductRequest& request);

}  // namespace fusevec::device::cpu
