// Maps that read across their lines, as a transpose does. A square tile is loaded in the order of its source,
// and then computed in the order of its results.
// The loads are a fold with nothing to total, which keeps them.

#include <algorithm>

#include "codegen/lines.hpp"
#include "skeletons/by_lines.hpp"
#include "skeletons/demand.hpp"
#include "skeletons/shared/sources.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::skeletons {
namespace {

using fmt::format;

// clang-format off
constexpr std::string_view tiles_cuda =
#include "embedded/skeletons/tiles/cuda.cuh.inc"
, tiles_cpu =
#include "embedded/skeletons/tiles/cpu.cuh.inc"
;
// clang-format on

constexpr int most_staged_bytes = 32;

/// As many of the loads across lines as fit.
std::vector<ValueId> staged_loads(const Kernel& kernel) {
  std::vector<ValueId> staged;
  int bytes = 0;
  for (const ValueId value : needed_by(kernel, kernel.element_results())) {
    const Instruction& own = kernel[value];
    if (own.code != Code::Gather || own.shift != AcrossLines) continue;
    if (bytes + graph::size_of(own.type) > most_staged_bytes) continue;
    bytes += graph::size_of(own.type);
    staged.push_back(value);
  }
  return staged;
}

bool reads_across(const Kernel& kernel) {
  const Lines* lines = kernel.lines();
  return lines != nullptr && lines->folds.empty() && lines->size != graph::SizeClass::Tiny &&
         lines->totals.stores.empty() && lines->totals.faults.empty() && kernel.total().fields.empty() &&
         !staged_loads(kernel).empty();
}

int side_of(const Kernel& kernel) {
  return kept_bytes(kernel) <= (kernel.target.is_cpu() ? 16 : 4) ? 64 : 32;
}

void fit_tiles(Kernel& kernel) {
  auto& lines = std::get<Lines>(kernel.walk);
  for (const ValueId value : staged_loads(kernel)) lines.kept[value] = 0;
  lines.folds.emplace_back();
  const Demand demand(kernel);
  const int side = side_of(kernel);
  if (kernel.target.is_cpu()) return adopt(kernel, {}, demand);
  Geometry shape{std::clamp(tuning_for(kernel.target).map_threads, side, 256)};
  shape.packs = side * side / shape.threads;
  shape.packs_in_flight = demand.loops ? 1 : fitting(unrolled_work / 2, demand.work, 4);
  adopt(kernel, shape, demand);
}

Grid tiles_grid(const Kernel& kernel, const Sizes& sizes) {
  if (kernel.target.is_cpu()) return {};
  const Index period = sizes.number(kernel.lines()->period_entry), side = side_of(kernel);
  return grid_of_blocks(kernel,
                        divide_up(sizes.bound(kernel.domain) / period, side) * divide_up(period, side),
                        kernel.geometry.threads);
}

void write_tiles(codegen::Writer& writer) {
  const Kernel& kernel = writer.kernel();
  const int side = side_of(kernel);
  writer.constant("side", side);
  codegen::write_lines(writer, 1, writer.on_cpu() ? side * side : side * (side + 1));
  if (!writer.on_cpu()) return;
  codegen::write_preload_across(writer);
  std::vector<std::string> calls;
  for (const auto& [value, fold] : kernel.lines()->kept)
    calls.push_back(format("transpose_square<side>(kept.{});", value));
  writer.function("void transpose(Kept& kept)", calls);
}

}  // namespace

extern const Skeleton tiles_skeleton{"tiles",
                                     reads_across,
                                     fit_tiles,
                                     tiles_grid,
                                     write_tiles,
                                     {{shared::lines, tiles_cuda}, "run_tiles"},
                                     {{shared::cpu_packs, shared::lines, tiles_cpu}, "run_tiles"}};

}  // namespace fusevec::skeletons
