#pragma once

#include "plan/kernel.hpp"
#include "plan/target.hpp"

namespace fusevec::plan {

/// Fits the kernel's tiles to its target, from what it loads, computes and keeps for each element. Alignment
/// plays no part, so it never changes how a reduction is grouped.
void choose_geometry(Kernel& kernel, const Target& target);

}  // namespace fusevec::plan
