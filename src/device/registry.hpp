#pragma once

// The process's devices. Each is made at first use and never destroyed, so static objects can use them.

#include <vector>

#include "device/driver_device.hpp"

namespace fusevec::device {

DriverDevice& cpu_device();
DriverDevice& simulator_device();
/// Throws a DeviceError that says why it is unavailable.
DriverDevice& cuda_device(int index);
std::vector<DriverDevice*> usable_gpus();

}  // namespace fusevec::device
