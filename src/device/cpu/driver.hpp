#pragma once

#include <memory>

#include "device/driver.hpp"

namespace fusevec::device::cpu {

/// Runs all work at once, in the calling thread and oneTBB's.
std::unique_ptr<Driver> make_driver();

}  // namespace fusevec::device::cpu
