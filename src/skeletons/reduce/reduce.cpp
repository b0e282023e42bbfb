// A map that also reduces, or has scatters that combine. Its grid is resident, so partial results are few.

#include <algorithm>
#include <limits>

#include "codegen/elements.hpp"
#include "skeletons/bins.hpp"
#include "skeletons/demand.hpp"
#include "skeletons/searches.hpp"
#include "skeletons/shared/sources.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::skeletons {
namespace {

constexpr std::string_view reduce_cuda =
#include "embedded/skeletons/reduce/cuda.cuh.inc"
    ;

bool reduces(const Kernel& kernel) {
  return !kernel.total().fields.empty() || kernel.has_combining_scatter();
}

Geometry reduce_on_gpu(const Kernel& kernel, const Demand& demand) {
  const Tuning tuning = tuning_for(kernel.target);
  const std::vector<Scatter>& scatters = kernel.main.scatters;
  const auto to_memory = [](const Scatter& each) { return each.combines() && !each.always_private; };
  Geometry shape{tuning.reduce_threads, width_of(kernel, demand)};
  shape.never_spills = demand.strains_registers() || std::any_of(scatters.begin(), scatters.end(), to_memory);
  // Smaller blocks waste less of a multiprocessor that has no room for one more, but each has its own bins.
  if (shape.never_spills && !kernel.has_combining_scatter())
    shape.threads = std::min(shape.threads, tuning.map_threads);
  const bool bulky = kernel.bytes_of(kernel.total()) > 64 || demand.loaded_bytes + demand.stored_bytes > 64;
  if (bulky || demand.loops) shape.threads = tuning.loop_threads;

  shape.packs = packs_in_flight(shape.width, tuning.reduce_bytes_in_flight, demand);
  shape.most_blocks = kernel.target.multiprocessors * std::max(1, tuning.resident_threads / shape.threads);
  shape.bin_budget = tuning.bin_bytes;
  shape.bin_copy_bytes = std::min(shape.bin_budget, tuning.bin_copy_bytes_per_thread * shape.threads);
  return shape;
}

/// Whether the loop's time would go into loading and storing its lanes of totals.
bool gains_by_paired_blocks(const Kernel& kernel, const Demand& demand) {
  const Geometry& shape = kernel.geometry;
  const bool only_folds = kernel.main.stores.empty() && kernel.main.scatters.empty() && !shape.defers_effects;
  // g++ keeps two longer operators in a row out of vectors, such as those of `argmax`.
  const auto is_one_step = [&](const Monoid::Field& field) {
    const std::vector<ValueId>& operands = kernel[field.combined].operands;
    return std::ranges::all_of(operands, [&](ValueId each) { return kernel[each].operands.empty(); });
  };
  return only_folds && kernel.total().commutes && std::ranges::all_of(kernel.total().fields, is_one_step) &&
         shape.width == 1 && !demand.loops && demand.work <= tuning_cpu.paired_work &&
         demand.loaded_bytes <= tuning_cpu.paired_bytes;
}

void fit_reduce(Kernel& kernel) {
  search_ahead(kernel);
  bind_bins(kernel);
  const Demand demand(kernel);
  if (!kernel.target.is_cpu()) return adopt(kernel, reduce_on_gpu(kernel, demand), demand);
  Geometry shape = independent_chunks(kernel, demand);
  shape.bin_budget = tuning_cpu.bin_bytes;
  shape.bin_copy_bytes = tuning_cpu.bin_copy_bytes;
  adopt(kernel, shape, demand);
  if (kernel.takes_turns()) {
    // A worker has room for what one chunk gives, so chunks do not grow with the length.
    kernel.geometry.packs = tuning_cpu.turn_chunk / shape.width;
    kernel.geometry.most_blocks = std::numeric_limits<int>::max();
  } else if (!kernel.total().fields.empty() && !demand.loops) {
    kernel.geometry.long_chunk = tuning_cpu.largest_chunk;
    kernel.geometry.pairs_blocks = gains_by_paired_blocks(kernel, demand);
  }
}

// Registers differ between the kernels for aligned and unaligned operands, and so may the resident blocks.
// They only decide how the parts are dealt out: the same number to each block, so that none runs on alone.
void deal_parts(Grid& grid, const Kernel& kernel, const Sizes& sizes, Index tiles) {
  const Geometry& geometry = kernel.geometry;
  if (grid.blocks > kernel.target.multiprocessors) {
    const Index each = sizes.resident_blocks(geometry.threads, geometry.tile_bytes + grid.bin_bytes);
    grid.blocks = std::min(grid.blocks, each * kernel.target.multiprocessors);
  }
  grid.parts = grid.blocks;
  if (kernel.total().fields.empty()) return;

  // Three times a full grid also fills three quarters of one evenly, but a part must be worth its fold.
  constexpr Index least_tiles_per_part = 4;
  const Index most_parts = Index{3} * geometry.most_blocks;
  grid.parts =
      tiles >= least_tiles_per_part * most_parts ? most_parts : std::min<Index>(tiles, geometry.most_blocks);
  grid.blocks = divide_up(grid.parts, divide_up(grid.parts, grid.blocks));
  grid.partial_bytes = most_parts * kernel.bytes_of(kernel.total());
}

Grid reduce_grid(const Kernel& kernel, const Sizes& sizes) {
  const Index length = sizes.bound(kernel.domain), processors = kernel.target.multiprocessors;
  const Index tiles = std::max<Index>(1, divide_up(length, kernel.geometry.tile()));
  const Index total_bytes = kernel.bytes_of(kernel.total()), most = kernel.geometry.most_blocks;
  Grid grid{std::min(tiles, most), kernel.geometry.threads};
  if (kernel.target.is_cpu()) {
    place_bins(grid, kernel, sizes, divide_up(length, std::min(tiles, processors)));
    // A core fetches ahead within a page, and would take another's bins away from it.
    constexpr int page_bytes = 4096;
    if (grid.bin_bytes != 0) grid.bin_bytes += page_bytes;
    grid.partial_bytes = (kernel.takes_turns() ? tiles : most) * total_bytes;
    grid.scratch_bytes = processors * grid.bin_bytes;
    return grid;
  }
  place_bins(grid, kernel, sizes, divide_up(length, grid.blocks));
  deal_parts(grid, kernel, sizes, tiles);
  // A block's private bins may count in 32 bits.
  if (const Index least = length >> 31; grid.bin_bytes != 0 && grid.blocks <= least) {
    grid.blocks = grid.parts = std::max(grid.parts, least + 1);
    grid.partial_bytes = grid.parts * total_bytes;
  }
  return grid;
}

}  // namespace

extern const Skeleton reduce_skeleton{
    "reduce",
    reduces,
    fit_reduce,
    reduce_grid,
    codegen::write_one_phase,
    {{shared::cuda_warp, shared::cuda_map, shared::cuda_fold, reduce_cuda}, "run_reduce"},
    {{shared::cpu_packs, shared::cpu_reduce}, "run_reduce"}};

}  // namespace fusevec::skeletons
