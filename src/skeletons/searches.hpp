#pragma once

#include "kernel/kernel.hpp"

namespace fusevec::skeletons {

/// On the CPU, takes a flat kernel's loops out of its elements and into its `searches`, if all are brief. The
/// first looks of many elements then overlap, with no branch between them, and the rest can run in vectors.
void search_ahead(kernel::Kernel& kernel);

}  // namespace fusevec::skeletons
