#pragma once

#include <memory>

#include "device/driver.hpp"

namespace fusevec::device::simulator {

/// A stand-in for the CUDA driver that runs kernels on the host and checks what they do.
std::unique_ptr<Driver> make_driver();

}  // namespace fusevec::device::simulator
