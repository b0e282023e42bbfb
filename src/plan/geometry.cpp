#include "plan/geometry.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "plan/tuning.hpp"

namespace fusevec::plan {
namespace {

// Unrolling stops at about this many operations: past it, compiles slow down and nothing speeds up.
constexpr int unrolled_work = 640;
// And at this many bytes of loads in one row, which must all fit in registers.
constexpr int row_bytes = 384;

/// What a kernel does for one element.
struct Demand {
  int work = 1;
  int operator_work = 0;  ///< The part of it that is in operators.
  int loaded_bytes = 0;
  int narrowest = 16, widest = 0;
  int tile_bytes = 0;  ///< That it holds in a tile's shared memory.
  bool loops = false;
};

/// A loop that clears a flag of its state is taken for a branch, which costs too little to shape the kernel.
bool is_branch(const Kernel& kernel, const Instruction& loop) {
  const auto next = loop.operands.end() - static_cast<std::ptrdiff_t>(loop.operands.size() / 2);
  return std::any_of(next, loop.operands.end(), [&](int value) {
    return kernel[value].code == Code::Constant && kernel[value].type == Type::Bool &&
           kernel[value].number == 0;
  });
}

Demand demand_of(const Kernel& kernel) {
  Demand demand;
  const auto access = [&](Type type) {
    demand.narrowest = std::min(demand.narrowest, graph::size_of(type));
    demand.widest = std::max(demand.widest, graph::size_of(type));
  };
  for (const Instruction& each : kernel.code) {
    if ((each.dependence & (OnPosition | OnOperands | OnInner)) == 0) continue;
    const int cost = each.code == Code::Operation ? graph::info(static_cast<Op>(each.number)).cost : 1;
    demand.work += cost;
    demand.operator_work += (each.dependence & OnOperands) != 0 && !each.operands.empty() ? cost : 0;
    demand.work += each.code == Code::Locate || each.code == Code::Call ? 32 : 0;
    demand.loops |= each.code == Code::Loop && !is_branch(kernel, each);
    if ((each.code == Code::Load && each.shift == 0) || each.code == Code::Gather) {
      demand.loaded_bytes += graph::size_of(each.type);
    }
    if (each.code == Code::Load || each.code == Code::Gather) access(each.type);
  }
  for (const Store& store : kernel.stores) access(kernel[store.value].type);
  for (const int value : kernel.kept) demand.tile_bytes += graph::size_of(kernel[value].type);
  for (const Filter& filter : kernel.filters) {
    for (const Store& store : filter.stores) demand.tile_bytes += graph::size_of(kernel[store.value].type);
  }
  for (const int field : kernel.merging.merged)
    demand.tile_bytes += graph::size_of(kernel.bindings[field].type);
  return demand;
}

/// The largest power of two, from 1 to `most`, that is at most `room / each`.
int fitting(int room, int each, int most) {
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::clamp(room / std::max(each, 1), 1, most))));
}

int width_of(const Kernel& kernel, const Demand& demand) {
  if (demand.loops) return 1;
  int width = 4;
  if (kernel.skeleton != Skeleton::Scan && demand.widest != 0 && !kernel.has(Op::PhiloxLow)) {
    width = demand.narrowest >= 8 ? 2 : std::max(4, 16 / demand.widest);
  }
  return std::min(
      {width, fitting(2 * unrolled_work, demand.work, 16), fitting(row_bytes, demand.loaded_bytes, 16)});
}

void fit_scan(Geometry& shape, const Kernel& kernel, const Demand& demand, const Tuning& tuning) {
  shape.threads = kernel.state.fields.empty() || demand.loops ? tuning.filter_threads : tuning.scan_threads;
  const auto rows = [&] {
    return fitting(tuning.scan_tile_bytes, shape.threads * shape.width * demand.tile_bytes, tuning.scan_rows);
  };
  // Wide state needs more registers than a thread of a large block can have.
  if (kernel.bytes_of(kernel.state) + kernel.bytes_of(kernel.total) > 32)
    shape.threads = std::min(shape.threads, 128);
  while (shape.threads > 32 && rows() < std::min(4, tuning.scan_rows)) shape.threads /= 2;
  shape.width = fitting(tuning.scan_tile_bytes, shape.threads * demand.tile_bytes, shape.width);
  shape.rows = rows();
  shape.rows_in_flight = std::min(fitting(tuning.scan_bytes_in_flight, shape.width * demand.loaded_bytes, 4),
                                  fitting(unrolled_work / 2, shape.width * demand.work, shape.rows));
  shape.tile_bytes = static_cast<int>(shape.tile()) * demand.tile_bytes;
}

// A thread has an odd number of elements, to spread them over the memory banks, and a bit for each in one
// word.
Geometry fit_segments(const Kernel& kernel, const Demand& demand, const Tuning& tuning) {
  const int state_bytes = kernel.bytes_of(kernel.state);
  Geometry shape{std::max(32, fitting(tuning.segment_tile_bytes, 8 * state_bytes, tuning.segment_threads))};
  const int room = tuning.segment_tile_bytes / (shape.threads * state_bytes);
  shape.rows = (std::clamp(room - 1, 1, tuning.segment_rows) - 1) | 1;
  shape.rows_in_flight =
      demand.loops ? 1 : std::min(fitting(unrolled_work, demand.work, 16), fitting(64, state_bytes, 16));
  shape.tile_bytes = shape.threads * (shape.rows + 1) * state_bytes;
  return shape;
}

Geometry for_gpu(const Kernel& kernel, const Demand& demand, const Target& target) {
  const Tuning& tuning = tuning_for(target);
  Geometry shape{.width = width_of(kernel, demand)};
  const auto rows_for = [&](int bytes_in_flight) {
    if (demand.loops) return 1;
    return std::min(fitting(bytes_in_flight, shape.width * std::max(demand.loaded_bytes, 4), 4),
                    fitting(unrolled_work, shape.width * demand.work, 4));
  };
  switch (kernel.skeleton) {
    case Skeleton::Map:
      shape.threads = kernel.domain == none ? 32 : demand.loops ? tuning.loop_threads : tuning.map_threads;
      shape.rows = rows_for(tuning.map_bytes_in_flight);
      break;
    case Skeleton::Reduce: {
      const bool bulky = demand.loops || kernel.bytes_of(kernel.total) > 64 || demand.loaded_bytes > 64;
      shape.threads = bulky ? tuning.loop_threads : tuning.reduce_threads;
      shape.rows = rows_for(tuning.reduce_bytes_in_flight);
      shape.most_blocks = target.multiprocessors * tuning.resident_threads / shape.threads;
      shape.bin_budget = std::min(tuning.bin_bytes, target.shared_bytes - 16 * 1024);
      break;
    }
    case Skeleton::Scan: fit_scan(shape, kernel, demand, tuning); break;
    case Skeleton::Segments: return fit_segments(kernel, demand, tuning);
    case Skeleton::Merge: {
      const int item_bytes = (demand.tile_bytes + demand.widest + 7) / 8 * 8;
      const int two_items = 2 * (kernel.merging.merged.size() == 1 ? demand.tile_bytes : item_bytes);
      shape = {
          std::max(32, fitting(tuning.scan_tile_bytes, tuning.merge_rows * two_items, tuning.merge_threads))};
      shape.rows =
          (std::clamp(tuning.scan_tile_bytes / (shape.threads * two_items), 1, tuning.merge_rows) - 1) | 1;
      shape.tile_bytes = static_cast<int>(shape.tile()) * two_items;
      break;
    }
  }
  return shape;
}

bool has_effects(const Kernel& kernel) {
  const auto branches = [&](const Scatter& each) { return kernel[each.mask].code != Code::Constant; };
  return !kernel.faults.empty() || kernel.has_combining_scatter() ||
         std::any_of(kernel.scatters.begin(), kernel.scatters.end(), branches);
}

/// Elements whose loop ends early go on computing beside the others, which must be both safe and cheap.
bool can_run_in_lock_step(const Kernel& kernel) {
  if (kernel.has(Code::Call) || kernel.has(Code::Locate)) return false;
  std::set<int> steady;  // the loops that end together for all elements
  for (const Instruction& each : kernel.code) {
    if (each.code != Code::Loop) continue;
    // Follow the condition back through the fields of the state that it reads.
    const std::size_t count = each.operands.size() / 2;
    std::vector<int> deciding{each.operands[count]};
    std::vector<bool> seen(kernel.code.size());
    bool varies = false;
    while (!deciding.empty() && !varies) {
      for (const int value : needed_by(kernel, std::exchange(deciding, {}), seen)) {
        const Instruction& own = kernel[value];
        seen[value] = true;
        varies |=
            (own.dependence & OnPosition) != 0 || (own.code == Code::LoopState && own.number != each.number);
        if (own.code != Code::LoopState || varies) continue;
        deciding.insert(deciding.end(), {each.operands[own.shift], each.operands[count + 1 + own.shift]});
      }
    }
    if (!varies) steady.insert(static_cast<int>(each.number));
  }
  return std::all_of(kernel.code.begin(), kernel.code.end(), [&](const Instruction& each) {
    const auto is_steady = [&](int loop) { return steady.contains(loop); };
    if (std::all_of(each.loops.begin(), each.loops.end(), is_steady)) return true;
    if (each.code != Code::Operation) return each.code == Code::LoopState;
    return graph::info(static_cast<Op>(each.number)).cost <= (graph::is_float(each.type) ? 4 : 1);
  });
}

Geometry for_cpu(const Kernel& kernel, const Demand& demand) {
  const CpuTuning& tuning = tuning_cpu;
  Geometry shape{.most_blocks = tuning.most_chunks,
                 .bin_budget = tuning.bin_bytes,
                 .least_bin_bytes = tuning.least_bin_bytes,
                 .lanes = kernel.total.commutes ? tuning.lanes : tuning.ordered_lanes};
  if (kernel.skeleton == Skeleton::Merge) {
    shape.rows = tuning.merge_run;
  } else if (kernel.skeleton == Skeleton::Scan || kernel.skeleton == Skeleton::Segments) {
    const int state_bytes = kernel.bytes_of(kernel.state);
    shape.rows = fitting(tuning.scan_chunk_bytes, demand.tile_bytes + state_bytes,
                         demand.loops ? tuning.smallest_chunk : tuning.scan_chunk);
    shape.tile_bytes = shape.rows * demand.tile_bytes;
    shape.scans_in_lanes = kernel.filters.empty() && kernel.has_harmless_operators() && state_bytes <= 16 &&
                           demand.operator_work <= tuning.lane_operator_work &&
                           shape.rows >= tuning.smallest_chunk;
  } else if (kernel.has(Code::Loop) && kernel.domain != none && can_run_in_lock_step(kernel)) {
    shape.lock_step = true;
    shape.width = tuning.lock_step_width;
    shape.rows = (demand.loops ? tuning.loop_chunk : tuning.largest_chunk) / shape.width;
  } else {
    // Four neighbours share a block of random bits.
    shape.width = kernel.has(Op::PhiloxLow) && !demand.loops ? 4 : 1;
    shape.rows = demand.loops ? tuning.loop_chunk
                              : std::max(tuning.smallest_chunk,
                                         fitting(tuning.chunk_work, demand.work, tuning.largest_chunk));
  }
  shape.defers_effects = shape.width == 1 && !demand.loops && has_effects(kernel);
  return shape;
}

}  // namespace

void choose_geometry(Kernel& kernel, const Target& target) {
  const Demand demand = demand_of(kernel);
  if (target.language == Target::Language::Cpu) {
    kernel.geometry = for_cpu(kernel, demand);
    return;
  }
  kernel.geometry = for_gpu(kernel, demand, target);
  // Shared memory only has native atomics at 32 bits, and a block never counts that far.
  for (Scatter& scatter : kernel.scatters) {
    const bool counts = scatter.op == graph::ScatterOp::Add && graph::is_integer(scatter.bin_type) &&
                        kernel[scatter.value].code == Code::Constant && kernel[scatter.value].number == 1;
    if (counts) scatter.bin_type = Type::U32;
  }
}

}  // namespace fusevec::plan
