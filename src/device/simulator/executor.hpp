#pragma once

// How the CPU device runs CUDA source: optimised, unchecked, on plain host memory.

#include "device/work.hpp"

namespace fusevec::device::simulator {

/// The most shared memory that a block can have, as on the smallest recent GPUs.
inline constexpr int shared_limit = 99 * 1024;

/// Builds `source` with the host compiler, or takes it from the disk cache. Throws CompileError.
ExecutablePtr compile_for_host(const Source& source);

/// Runs a kernel of `compile_for_host` to its end, its blocks spread over oneTBB's threads.
/// Throws DeviceError for a launch past CUDA's limits, or barriers that can never open.
void run_on_host(const Executable& kernel, const Launch& launch);

}  // namespace fusevec::device::simulator
