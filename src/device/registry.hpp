#pragma once

// The process's devices. Each is made at first use and never destroyed, so static objects can use them.

#include <vector>

#include "device/device.hpp"

namespace fusevec::device {

Device& cpu_device();
Device& simulator_device();
/// Throws a DeviceError that says why it is unavailable.
Device& cuda_device(int index);
std::vector<Device*> usable_gpus();

}  // namespace fusevec::device
