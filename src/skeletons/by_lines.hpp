#pragma once

// What the skeletons that walk lines share.

#include "skeletons/grid.hpp"

namespace fusevec::skeletons {

/// Chooses the values that a fold keeps for later phases, so that a GPU loads nothing twice and no device
/// runs `exp` twice. They take at most `budget` bytes an element, beyond the results of scans and sorts.
void keep_across_folds(Kernel& kernel, int budget);
/// For each element.
int kept_bytes(const Kernel& kernel);
/// Throws ValueError if a GPU cannot launch so many blocks.
Grid grid_of_blocks(const Kernel& kernel, Index blocks, int threads);

}  // namespace fusevec::skeletons
