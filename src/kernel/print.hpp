#pragma once

#include <string>

#include "kernel/kernel.hpp"

namespace fusevec::kernel {

/// The values that the sinks need, a line for each, and then the sinks.
std::string print(const Kernel& kernel);

}  // namespace fusevec::kernel
