#pragma once

#include "plan/kernel.hpp"
#include "plan/target.hpp"

namespace fusevec::plan {

/// Decides what a scan kernel computes before its look-back and keeps for afterwards, so that it reads each
/// input once and keeps little. Fills `Kernel::kept` and `Kernel::early_faults`.
void split_into_halves(Kernel& kernel, const Target& target);

}  // namespace fusevec::plan
