#pragma once

// A scatter that combines may first do so in bins that are private to a block or a worker.

#include "skeletons/grid.hpp"

namespace fusevec::skeletons {

/// Lets the kernel's scatters have private bins.
void bind_bins(Kernel& kernel);
/// Chooses the bins' type, and which scatters are sure of them within `Geometry::bin_budget`.
void fit_bins(Kernel& kernel);
/// Lays out the bins of a block or worker that takes `elements` elements.
void place_bins(Grid& grid, const Kernel& kernel, const Sizes& sizes, Index elements);

}  // namespace fusevec::skeletons
