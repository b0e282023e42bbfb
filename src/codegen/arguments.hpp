#pragma once

// What generated source and the code that launches it must agree on.

#include <cstddef>

#include "kernel/kernel.hpp"

namespace fusevec::codegen {

/// A kernel's arguments are this many 8-byte words of services, then a word for each binding.
inline constexpr std::size_t service_words = 9;

/// Whether the arguments are too many for a launch, so that the kernel takes their address in device memory.
inline bool takes_arguments_by_address(const kernel::Kernel& kernel) {
  return !kernel.target.is_cpu() && 8 * (service_words + kernel.bindings.size()) > 4096;
}

}  // namespace fusevec::codegen
