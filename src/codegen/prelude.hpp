#pragma once

#include <string_view>

#include "kernel/kernel.hpp"

namespace fusevec::codegen {

/// The scalar types and operations that all generated source starts with.
std::string_view prelude();
/// CUDA's math functions, for a host compiler.
std::string_view math_library();
/// Whether the kernel has a math function, or users' text. Without them it compiles sooner.
bool calls_libraries(const kernel::Kernel& kernel);

}  // namespace fusevec::codegen
