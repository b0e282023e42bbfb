#pragma once

#include "kernel/kernel.hpp"

namespace fusevec::kernel {

/// Throws an InternalError unless operands come first, every sink can have its values in its phase, and only
/// memory that is bound for writing is written.
void verify(const Kernel& kernel);

}  // namespace fusevec::kernel
