// Reductions and scans whose elements are not adjacent, as in `sum(x, axis(0))`. Vectors and lanes lie along
// a line, and each goes down its own column in order, for a piece of the lines.

#include "codegen/lines.hpp"
#include "skeletons/by_lines.hpp"
#include "skeletons/demand.hpp"
#include "skeletons/shared/sources.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::skeletons {
namespace {

// clang-format off
constexpr std::string_view columns_cuda =
#include "embedded/skeletons/columns/cuda.cuh.inc"
, columns_cpu =
#include "embedded/skeletons/columns/cpu.cuh.inc"
;
// clang-format on

bool goes_down_columns(const Kernel& kernel) { return kernel.lines() != nullptr && kernel.lines()->height; }

void fit_columns(Kernel& kernel) {
  // The main phase follows each item at once, so what it shares with the fold needs no more than a register.
  keep_across_folds(kernel, 64);
  const Demand demand(kernel);
  if (kernel.target.is_cpu())
    return adopt(kernel, {.packs = fitting(tuning_cpu.chunk_work, demand.work, 2 * tuning_cpu.largest_chunk)},
                 demand);
  const Tuning tuning = tuning_for(kernel.target);
  // Columns that do not start at whole packs take a lane each, so that a warp's loads stay together.
  const bool in_packs =
      kernel.lines()->packed && !demand.loops && kernel.bytes_of(kernel.lines()->folds.front().monoid) <= 16;
  Geometry shape{tuning.loop_threads, in_packs ? 4 : 1};
  shape.packs_in_flight =
      demand.loops ? 1
                   : std::min(fitting(tuning.reduce_bytes_in_flight, shape.width * demand.loaded_bytes, 8),
                              fitting(unrolled_work, shape.width * demand.work, 8));
  shape.never_spills = true;
  adopt(kernel, shape, demand);
}

Grid columns_grid(const Kernel& kernel, const Sizes& sizes) {
  if (kernel.target.is_cpu()) return {};
  const Index height = sizes.number(kernel.lines()->height_entry);
  const Index packs =
      sizes.bound(kernel.domain) / height * divide_up(height, graph::column_piece) / kernel.geometry.width;
  return grid_of_blocks(kernel, divide_up(packs, kernel.geometry.threads), kernel.geometry.threads);
}

void write_down_columns(codegen::Writer& writer) {
  const Kernel& kernel = writer.kernel();
  codegen::write_lines(writer, writer.on_cpu() ? 1 : kernel.geometry.packs_in_flight, kernel.geometry.width,
                       {{"height", writer.body().name(kernel.lines()->height)}});
}

}  // namespace

extern const Skeleton columns_skeleton{"columns",
                                       goes_down_columns,
                                       fit_columns,
                                       columns_grid,
                                       write_down_columns,
                                       {{shared::lines, columns_cuda}, "run_columns"},
                                       {{shared::cpu_packs, shared::lines, columns_cpu}, "run_columns"}};

}  // namespace fusevec::skeletons
