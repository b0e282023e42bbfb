#pragma once

#include <span>
#include <vector>

#include "device/work.hpp"

namespace fusevec::device::cpu {

/// A LoopKernel for each source of a batch. One run of the compiler builds all that the disk cache lacks.
/// Throws CompileError.
std::vector<ExecutablePtr> load_loops(std::span<const Source* const> sources);

}  // namespace fusevec::device::cpu
