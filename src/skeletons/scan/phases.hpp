#pragma once

#include "kernel/kernel.hpp"

namespace fusevec::skeletons {

/// Decides what a scan computes before its look-back and keeps for afterwards, so that it reads each input
/// once and keeps little. For `max(inclusive_scan(x, maximum) - x)` it keeps `x`.
void split_phases(kernel::Kernel& kernel);

}  // namespace fusevec::skeletons
