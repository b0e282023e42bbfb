#pragma once

#include "kernel/kernel.hpp"

namespace fusevec::skeletons {

/// Whether the CPU may run the loops of a pack's elements side by side. Elements whose loop ends early go on
/// computing beside the others, which must be both safe and cheap.
bool can_run_in_lock_step(const kernel::Kernel& kernel);

}  // namespace fusevec::skeletons
