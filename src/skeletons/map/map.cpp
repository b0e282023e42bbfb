// Elements that need nothing of each other: stores, and scatters that assign.

#include "codegen/elements.hpp"
#include "skeletons/demand.hpp"
#include "skeletons/searches.hpp"
#include "skeletons/shared/sources.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::skeletons {
namespace {

bool takes_any(const Kernel&) { return true; }

void fit_map(Kernel& kernel) {
  search_ahead(kernel);
  const Demand demand(kernel);
  if (kernel.target.is_cpu()) return adopt(kernel, independent_chunks(kernel, demand), demand);
  const Tuning tuning = tuning_for(kernel.target);
  Geometry shape{demand.loops ? tuning.loop_threads : tuning.map_threads, width_of(kernel, demand)};
  if (!kernel.domain) shape.threads = 32;
  shape.packs = packs_in_flight(shape.width, tuning.map_bytes_in_flight, demand);
  shape.never_spills = demand.strains_registers() && !demand.loops;
  adopt(kernel, shape, demand);
}

Grid map_grid(const Kernel& kernel, const Sizes& sizes) {
  return grid_of_tiles(kernel, sizes.bound(kernel.domain));
}

}  // namespace

extern const Skeleton map_skeleton{"map",
                                   takes_any,
                                   fit_map,
                                   map_grid,
                                   codegen::write_one_phase,
                                   {{shared::cuda_map}, "run_map"},
                                   {{shared::cpu_packs, shared::cpu_reduce}, "run_reduce"}};

}  // namespace fusevec::skeletons
