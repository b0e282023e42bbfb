// Kernels that walk along lines: maps with views, and any chain of reductions, scans and sorts of each line.
// A line's grouping depends on its length alone, so equal lines give equal bits in any kernel.

#include "codegen/lines.hpp"

#include <algorithm>
#include <bit>

#include "skeletons/by_lines.hpp"
#include "skeletons/demand.hpp"
#include "skeletons/shared/sources.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::skeletons {
namespace {

using graph::SizeClass;

// clang-format off
constexpr std::string_view lines_cuda =
#include "embedded/skeletons/lines/cuda.cuh.inc"
, lines_cpu =
#include "embedded/skeletons/lines/cpu.cuh.inc"
;
// clang-format on

static_assert(graph::tiny_line == 16 && graph::short_line == 512 && graph::long_line == 16384 &&
                  graph::column_piece == 128,
              "shared/lines.cuh repeats these");

// These fix the grouping, so they are not tuned: a thread's packs in a fold, and the lanes of a worker.
constexpr int pack_width = 4, packs_in_a_fold = 4;
constexpr int short_line_lanes = 16, long_line_lanes = 32;
constexpr int short_line_threads = 128;
// A little more than a line, so that the kept arrays do not share their sets of the cache.
constexpr int cpu_slots = graph::long_line + 320;

bool walks_lines(const Kernel& kernel) { return kernel.lines() != nullptr; }
bool folds(const Kernel& kernel) { return !kernel.lines()->folds.empty(); }
bool is_short(const Kernel& kernel) {
  return graph::is_any(kernel.lines()->size, {SizeClass::Tiny, SizeClass::Short});
}

/// A larger batch shares the last steps of a fold among more lines, but a sort keeps them all on the stack.
int most_lines_in_a_batch(const Kernel& kernel) {
  if (kernel.lines()->size == SizeClass::Tiny) return 64;
  if (!is_short(kernel)) return 8;
  return std::ranges::count(kernel.lines()->folds, Fold::Order::Sorted, &Fold::order) != 0 ? 16 : 32;
}

Geometry lines_on_gpu(Kernel& kernel, const Demand& demand) {
  const Tuning tuning = tuning_for(kernel.target);
  Geometry shape{tuning.map_threads, pack_width,
                 packs_in_flight(pack_width, tuning.map_bytes_in_flight, demand)};
  shape.packs_in_flight = shape.packs;
  if (!folds(kernel)) {
    // Finding the line and the starts of its views costs as much as a pack does.
    if (!demand.stays_rolled()) shape.packs = std::max(shape.packs, 2);
    return shape;
  }

  // With 1,024 threads, each has only 64 registers.
  const bool widest = !is_short(kernel) && kernel.lines()->size != SizeClass::Medium;
  keep_across_folds(kernel, demand.stays_rolled() ? 0 : widest ? 8 : 16);
  shape.packs = packs_in_a_fold;
  shape.threads = is_short(kernel)
                      ? short_line_threads
                      : (widest ? graph::long_line : graph::medium_line) / (pack_width * shape.packs);
  shape.packs_in_flight =
      demand.stays_rolled() ? 1 : fitting(widest ? 128 : 192, pack_width * demand.loaded_bytes, shape.packs);
  shape.never_spills = true;
  for (const Fold& fold : kernel.lines()->folds) {
    if (fold.less)
      shape.tile_bytes =
          std::max(shape.tile_bytes, static_cast<int>(shape.tile()) * kernel.bytes_of(fold.monoid));
  }
  return shape;
}

void fit_lines(Kernel& kernel) {
  // As the index of `take(x, rows, axis(0))`, a fault may be the same along a line.
  auto& lines = std::get<Lines>(kernel.walk);
  std::erase_if(kernel.main.faults, [&](const FaultValue& fault) {
    if (kernel[fault.code].depends(OnPosition) || kernel[fault.value].depends(OnPosition)) return false;
    lines.totals.faults.push_back(fault);
    return true;
  });
  const Demand demand(kernel);
  if (!kernel.target.is_cpu()) return adopt(kernel, lines_on_gpu(kernel, demand), demand);
  keep_across_folds(kernel, 16);
  const int chunk = fitting(2 * tuning_cpu.chunk_work, demand.work, 2 * tuning_cpu.largest_chunk);
  adopt(kernel, {.packs = demand.loops ? tuning_cpu.loop_chunk : std::max(chunk, tuning_cpu.smallest_chunk)},
        demand);
}

Grid lines_grid(const Kernel& kernel, const Sizes& sizes) {
  const Geometry& shape = kernel.geometry;
  Grid grid;
  if (kernel.target.is_cpu()) {
    grid.partial_bytes = static_cast<std::size_t>(shape.most_blocks) * kernel.bytes_of(kernel.total());
    grid.scratch_bytes =
        static_cast<std::size_t>(kernel.target.multiprocessors) * kept_bytes(kernel) * cpu_slots + 1;
    return grid;
  }
  const Index period = sizes.number(kernel.lines()->period_entry),
              lines = sizes.bound(kernel.domain) / period;
  const Index share = Index{shape.width} * shape.packs;
  const auto team = static_cast<int>(
      std::bit_ceil(static_cast<std::uint64_t>(std::min<Index>(shape.threads, divide_up(period, share)))));
  const int threads = folds(kernel) && !is_short(kernel) ? team : shape.threads;
  grid = grid_of_blocks(kernel, divide_up(lines * divide_up(period, shape.tile()), threads / team), threads);
  grid.parts = std::countr_zero(static_cast<unsigned>(team));
  grid.partial_bytes = grid.blocks * kernel.bytes_of(kernel.total());
  return grid;
}

void write_by_lines(codegen::Writer& writer) {
  const Kernel& kernel = writer.kernel();
  const SizeClass size = kernel.lines()->size;
  writer.constant("rolled", Demand(kernel).stays_rolled());
  if (writer.on_cpu()) {
    writer.constant("across_lines", size == SizeClass::Tiny);
    writer.constant("fold_width", is_short(kernel) ? short_line_lanes : long_line_lanes);
    writer.constant("kept_bytes", kept_bytes(kernel) * cpu_slots);
    return codegen::write_lines(writer, most_lines_in_a_batch(kernel), cpu_slots);
  }
  writer.constant("teams_in_warps", is_short(kernel));
  writer.constant("in_pieces", !folds(kernel) || size == SizeClass::Huge);
  codegen::write_lines(writer, 1, pack_width * kernel.geometry.packs);
}

}  // namespace

extern const Skeleton lines_skeleton{
    "lines",
    walks_lines,
    fit_lines,
    lines_grid,
    write_by_lines,
    {{shared::cuda_warp, shared::cuda_fold, shared::lines, lines_cuda}, "run_lines"},
    {{shared::cpu_packs, shared::lines, lines_cpu}, "run_lines"}};

}  // namespace fusevec::skeletons
