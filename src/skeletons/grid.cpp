#include "skeletons/grid.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fusevec/errors.hpp"

namespace fusevec::skeletons {

Grid grid_of_tiles(const Kernel& kernel, Index length) {
  constexpr Index most_blocks = (Index{1} << 31) - 1;
  const Geometry& geometry = kernel.geometry;
  Grid grid{std::max<Index>(1, divide_up(length, geometry.tile())), geometry.threads};
  if (kernel.target.is_cpu() || grid.blocks <= most_blocks) return grid;
  throw ValueError(
      fmt::format("evaluate: {} elements are past this kernel's limit of {}; evaluate them in slices", length,
                  most_blocks * geometry.tile()));
}

Grid grid_with_look_back(const Kernel& kernel, Index length, Index counters) {
  Grid grid = grid_of_tiles(kernel, length);
  // A short array takes blocks of fewer warps, until each multiprocessor has one. That needs no other kernel.
  while (grid.threads > 32 && grid.blocks < kernel.target.multiprocessors) {
    grid.threads /= 2;
    const Index tile = Index{grid.threads} * kernel.geometry.width * kernel.geometry.packs;
    grid.blocks = std::max<Index>(1, divide_up(length, tile));
  }

  const Index carry_bytes = round_up(kernel.bytes_of(kernel.state()), 8) + 8 * counters;
  const Index total_bytes = kernel.bytes_of(kernel.total());
  grid.partial_bytes = grid.blocks * total_bytes;
  // The last tile leaves the grand total there for the block that finishes.
  if (total_bytes != 0) grid.scratch_bytes = carry_bytes;
  const Index entries = grid.blocks + grid.blocks / 32 + grid.blocks / 1024 + 2;
  if (!kernel.target.is_cpu()) grid.board_bytes = entries * round_up(2 * carry_bytes, 128);
  return grid;
}

void add_splits(Grid& grid, const Kernel& kernel) {
  if (kernel.target.is_cpu()) return;
  if (grid.blocks >= kernel.geometry.blocks_to_split_ahead) grid.splits = Splits::Found;
  grid.scratch_bytes = (grid.blocks + 1) * sizeof(Index);
}

Grid search_before(Grid grid) {
  grid.blocks = divide_up(grid.blocks + 1, grid.threads);
  grid.splits = Splits::FindAll;
  return grid;
}

}  // namespace fusevec::skeletons
