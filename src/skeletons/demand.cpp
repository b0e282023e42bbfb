#include "skeletons/demand.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "skeletons/bins.hpp"
#include "skeletons/lock_step.hpp"

namespace fusevec::skeletons {
namespace {

// What one pack loads and stores must all fit in registers.
constexpr int pack_bytes = 384;
// Picking an element's share of random bits, which unrolling does for free.
constexpr int unpacking_work = 4;

bool is_access(const Instruction& each) {
  return (each.code == Code::Load && each.shift == 0) || each.code == Code::Gather;
}

bool has_effects_to_defer(const Kernel& kernel, const Demand& demand) {
  // Vectors would have too little to do, and one loop lets a tally's reads overlap with its updates.
  if (kernel.takes_turns() && demand.work <= tuning_cpu.plain_tally_work) return false;
  const auto branches = [&](const Scatter& each) { return kernel[each.mask].code != Code::Constant; };
  return !kernel.main.faults.empty() || kernel.has_combining_scatter() || kernel.inserts() ||
         std::any_of(kernel.main.scatters.begin(), kernel.main.scatters.end(), branches);
}

bool may_fault(const Kernel& kernel) {
  const auto in = [](const Phase& phase) { return !phase.faults.empty() || !phase.monoid.faults.empty(); };
  const auto in_fold = [](const Fold& fold) { return !fold.faults.empty() || !fold.monoid.faults.empty(); };
  const Lines* lines = kernel.lines();
  return in(kernel.main) ||
         (lines != nullptr && (in(lines->totals) || std::ranges::any_of(lines->folds, in_fold)));
}

ChunkOrder chunk_order_of(const Kernel& kernel, const Demand& demand) {
  // The first rows of a table's keys must mostly come first.
  if (demand.loops || kernel.inserts() || std::ranges::any_of(kernel.main.scatters, &Scatter::needs_order))
    return ChunkOrder::Rising;
  // On one thread, the same fault is then reported and the same write wins on every run.
  const bool shows_order = kernel.looks_back() || !kernel.main.scatters.empty() || may_fault(kernel);
  return shows_order ? ChunkOrder::InRanges : ChunkOrder::Any;
}

/// The size of the lanes that each field takes in a vector, if that is 4 for all or 8 for all. Else zero.
int common_lane_bytes(const Kernel& kernel, const Monoid& monoid) {
  std::set<int> sizes;
  for (const Monoid::Field& field : monoid.fields) {
    const Type type = kernel[field.item].type;
    sizes.insert(type == Type::Bool ? 4 : graph::is_complex(type) ? 0 : graph::size_of(type));
  }
  return sizes.size() == 1 && *sizes.begin() >= 4 ? *sizes.begin() : 0;
}

/// What an element moves, if the CPU may send its results past the cache. Else zero.
int streamed_bytes(const Kernel& kernel, const Demand& demand) {
  constexpr int most_stored_bytes = 64;
  int stored = demand.stored_bytes;
  for (const Filter& filter : kernel.early.filters) {
    for (const Store& store : filter.stores) stored += graph::size_of(kernel[store.value].type);
  }
  // The stores come in bursts, which hold up a kernel that is not waiting for memory anyway.
  const int moved = demand.loaded_bytes + stored;
  const bool waits_for_memory = !demand.loops && demand.work <= tuning_cpu.work_for_a_byte * moved;
  return kernel.domain && stored != 0 && stored <= most_stored_bytes && waits_for_memory ? moved : 0;
}

Geometry scan_on_gpu(const Kernel& kernel, const Demand& demand) {
  const Tuning tuning = tuning_for(kernel.target);
  Geometry shape{kernel.state().fields.empty() || demand.loops ? tuning.filter_threads : tuning.scan_threads,
                 width_of(kernel, demand)};
  const auto packs = [&] {
    return fitting(tuning.scan_tile_bytes, shape.threads * shape.width * demand.tile_bytes,
                   tuning.scan_packs);
  };
  // Wide state needs more registers than a thread of a large block can have.
  if (kernel.bytes_of(kernel.state()) + kernel.bytes_of(kernel.total()) > 32)
    shape.threads = std::min(shape.threads, 128);
  while (shape.threads > 32 && packs() < std::min(4, tuning.scan_packs)) shape.threads /= 2;
  shape.width = fitting(tuning.scan_tile_bytes, shape.threads * demand.tile_bytes, shape.width);
  shape.packs = packs();
  shape.tile_bytes = static_cast<int>(shape.tile()) * demand.tile_bytes;

  // A state of several fields takes the registers that more loads would.
  const bool wide = kernel.state().fields.size() > 1;
  const int budget = tuning.scan_bytes_in_flight / (wide ? 2 : 1);
  const auto in_flight = [&](int bytes, int most) {
    return std::min(fitting(budget, shape.width * bytes, most),
                    fitting(unrolled_work / 2, shape.width * demand.work, shape.packs));
  };
  const int early = bytes_loaded_for(kernel, kernel.early_results());
  const int late = bytes_loaded_for(kernel, kernel.element_results(), kernel.early.kept);
  shape.packs_in_flight = in_flight(early, early != 0 && shape.width * early < 16 ? 8 : 4);
  shape.late_packs_in_flight = in_flight(late, wide ? 1 : 2);
  shape.holds_late_faults = !kernel.main.faults.empty();
  return shape;
}

Geometry scan_on_cpu(const Kernel& kernel, const Demand& demand) {
  const CpuTuning& tuning = tuning_cpu;
  const int state_bytes = kernel.bytes_of(kernel.state());
  const int mark_bytes = 4 * static_cast<int>(kernel.early.filters.size());
  const bool wants_long_runs = kernel.target.foresees_runs && kernel.searches.empty();
  const int most = demand.loops      ? tuning.smallest_chunk
                   : wants_long_runs ? tuning.long_scan_chunk
                                     : tuning.scan_chunk;
  Geometry shape{.packs =
                     fitting(tuning.scan_chunk_bytes, demand.tile_bytes + state_bytes + mark_bytes, most)};
  if (kernel.searches.size() > 2) shape.packs = std::min(shape.packs, tuning.search_span);
  shape.tile_bytes = shape.packs * demand.tile_bytes;
  const int lane_bytes = common_lane_bytes(kernel, kernel.state());
  if (kernel.early.filters.empty() && kernel.has_harmless_operators() && state_bytes <= 16 &&
      demand.operator_work <= tuning.lane_operator_work && shape.packs >= tuning.smallest_chunk)
    shape.scan_lane_bytes = lane_bytes;
  return shape;
}

}  // namespace

Demand::Demand(const Kernel& kernel) {
  for (const ValueId value : needed_by(kernel, kernel.repeated_results())) {
    const Instruction& each = kernel[value];
    if (!each.depends(OnPosition | OnOperands | OnInner)) continue;
    work += each.cost() + (each.code == Code::Locate || each.code == Code::Call ? 32 : 0);
    operator_work += each.depends(OnOperands) && !each.operands.empty() ? each.cost() : 0;
    random_work += each.is(Op::PhiloxLow) || each.is(Op::PhiloxHigh) ? each.cost() + unpacking_work : 0;
    // The branch of a float histogram costs too little to shape the kernel.
    loops |= each.code == Code::Loop && !each.is_branch && kernel.searches.empty();
    loaded_bytes += is_access(each) ? graph::size_of(each.type) : 0;
    if (each.code == Code::Load || each.code == Code::Gather) access(each.type);
  }
  for (const Store& store : kernel.main.stores) {
    access(kernel[store.value].type);
    stored_bytes += graph::size_of(kernel[store.value].type);
  }
  for (const ValueId value : kernel.early.kept) hold(kernel[value].type);
  for (const Filter& filter : kernel.early.filters) {
    for (const Store& store : filter.stores) hold(kernel[store.value].type);
  }
}

void Demand::access(Type type) {
  narrowest = std::min(narrowest, graph::size_of(type));
  widest = std::max(widest, graph::size_of(type));
}

void Demand::hold(Type type) {
  access(type);
  tile_bytes += graph::size_of(type);
}

int fitting(int room, int each, int most) {
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::clamp(room / std::max(each, 1), 1, most))));
}

int bytes_loaded_for(const Kernel& kernel, std::vector<ValueId> results, const std::vector<ValueId>& given) {
  ValueSet at_hand(kernel.code.size());
  for (const ValueId value : given) at_hand[value] = true;
  int bytes = 0;
  for (const ValueId value : needed_by(kernel, std::move(results), at_hand)) {
    const Instruction& each = kernel[value];
    if (each.dependence != 0 && is_access(each)) bytes += graph::size_of(each.type);
  }
  return bytes;
}

int width_of(const Kernel& kernel, const Demand& demand) {
  if (demand.loops) return 1;
  int width = 4;
  if (demand.widest != 0 && !kernel.has(Op::PhiloxLow)) {
    const int widest = std::max(demand.widest, kernel.bytes_of(kernel.state()));
    width = demand.narrowest >= 8 && !kernel.looks_back() ? 2 : std::max(4, fitting(16, widest, 16));
  }
  return std::min({width, fitting(2 * unrolled_work, demand.work, 16),
                   fitting(pack_bytes, demand.loaded_bytes + demand.stored_bytes, 16)});
}

int packs_in_flight(int width, int bytes_in_flight, const Demand& demand) {
  // With nothing to wait for, a second pack of this much work only takes registers.
  if (demand.loops || (demand.loaded_bytes == 0 && demand.work > 16)) return 1;
  const int loaded = demand.loaded_bytes == 0 ? 4 : demand.loaded_bytes;
  return std::min({fitting(bytes_in_flight, width * loaded, 4),
                   fitting(unrolled_work, width * demand.work, 4),
                   fitting(pack_bytes, width * (loaded + demand.stored_bytes), 4)});
}

int preload_distance(const Kernel& kernel, int bytes, int farthest) {
  return kernel.target.wants_preloads ? fitting(tuning_cpu.preloaded_bytes, bytes, farthest) : 0;
}

Geometry scan_geometry(const Kernel& kernel, const Demand& demand) {
  return kernel.target.is_cpu() ? scan_on_cpu(kernel, demand) : scan_on_gpu(kernel, demand);
}

Geometry independent_chunks(const Kernel& kernel, const Demand& demand) {
  const CpuTuning& tuning = tuning_cpu;
  if (kernel.has(Code::Loop) && kernel.searches.empty() && kernel.domain && can_run_in_lock_step(kernel)) {
    const int chunk = demand.loops ? tuning.loop_chunk : tuning.largest_chunk;
    return {.width = tuning.lock_step_width, .packs = chunk / tuning.lock_step_width, .lock_step = true};
  }
  if (demand.loops) return {.packs = tuning.loop_chunk};
  // Four neighbours share a block of random bits.
  return {.width = kernel.has(Op::PhiloxLow) ? 4 : 1,
          .packs =
              std::max(tuning.smallest_chunk, fitting(tuning.chunk_work, demand.work, tuning.largest_chunk))};
}

void adopt(Kernel& kernel, Geometry geometry, const Demand& demand) {
  // That would run a loop or a user's function twice.
  const bool can_find_faults_again = kernel.lines() == nullptr && !kernel.input_faults().empty() &&
                                     !kernel.has(Code::Loop) && !kernel.has(Code::Call);
  if (kernel.target.is_cpu()) {
    geometry.most_blocks = tuning_cpu.most_chunks;
    geometry.lanes = kernel.total().commutes ? tuning_cpu.lanes : tuning_cpu.ordered_lanes;
    geometry.defers_effects = kernel.lines() == nullptr && geometry.width == 1 && !demand.loops &&
                              has_effects_to_defer(kernel, demand);
    geometry.streamed_bytes = geometry.lock_step ? 0 : streamed_bytes(kernel, demand);
    geometry.preload_distance = preload_distance(kernel, demand.loaded_bytes, tuning_cpu.farthest_preload);
    geometry.chunk_order = chunk_order_of(kernel, demand);
    // A store might overwrite the inputs that a fault is found again from.
    geometry.defers_faults = can_find_faults_again && geometry.defers_effects && !kernel.looks_back() &&
                             kernel.main.stores.empty();
  } else {
    geometry.blocks_to_split_ahead =
        tuning_for(kernel.target).blocks_to_split_ahead * kernel.target.multiprocessors;
    geometry.defers_faults = can_find_faults_again;
  }
  kernel.geometry = geometry;
  fit_bins(kernel);
}

}  // namespace fusevec::skeletons
