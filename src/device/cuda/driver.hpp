#pragma once

#include <memory>

#include "device/driver.hpp"

namespace fusevec::device::cuda {

/// At least one. Throws a DeviceError that says why there is none.
int gpu_count();
/// Whether there is no driver, no GPU, or no CUDA in this build. A GPU that fails is not absent.
bool gpu_is_absent();

/// The real driver of a GPU. Throws a DeviceError that says why it cannot be used.
std::unique_ptr<Driver> make_driver(int index);

}  // namespace fusevec::device::cuda
