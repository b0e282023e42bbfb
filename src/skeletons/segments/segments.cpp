// Segmented reductions, in equal pieces of a path with a step for each item and for each segment's end.

#include <algorithm>

#include "codegen/elements.hpp"
#include "codegen/look_back.hpp"
#include "skeletons/demand.hpp"
#include "skeletons/shared/sources.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::skeletons {
namespace {

using namespace codegen;
using fmt::format;

// clang-format off
constexpr std::string_view segments_common =
#include "embedded/skeletons/segments/common.cuh.inc"
, segments_cuda =
#include "embedded/skeletons/segments/cuda.cuh.inc"
, segments_cpu =
#include "embedded/skeletons/segments/cpu.cuh.inc"
;
// clang-format on

bool has_segments(const Kernel& kernel) { return std::holds_alternative<Segments>(kernel.walk); }

// A thread has a bit for each of its items in one word, and one more place in shared memory.
Geometry segments_on_gpu(const Kernel& kernel, const Demand& demand) {
  const Tuning tuning = tuning_for(kernel.target);
  const int state_bytes = kernel.bytes_of(kernel.state());
  Geometry shape{std::max(32, fitting(tuning.segment_tile_bytes, 8 * state_bytes, tuning.segment_threads))};
  shape.packs = fitting(tuning.segment_tile_bytes, shape.threads * state_bytes, tuning.segment_packs);
  shape.tile_bytes = shape.threads * (shape.packs + 1) * state_bytes;

  const int item_bytes = std::max(state_bytes, bytes_loaded_for(kernel, kernel.early_results()));
  const int most = demand.loops ? 1 : std::min(shape.packs, 8);
  shape.packs_in_flight = std::min(fitting(unrolled_work, demand.work, most),
                                   fitting(tuning.segment_bytes_in_flight, item_bytes, most));
  return shape;
}

void fit_segments(Kernel& kernel) {
  const Demand demand(kernel);
  if (!kernel.target.is_cpu()) {
    kernel.bindings.add({Binding::Source::Splits, Type::I32});
    return adopt(kernel, segments_on_gpu(kernel, demand), demand);
  }
  // Each chunk starts with two searches of the offsets.
  adopt(kernel, {.packs = demand.loops ? tuning_cpu.smallest_chunk : tuning_cpu.segment_chunk}, demand);
  // Only the items are asked for ahead, so they have all the room.
  kernel.geometry.preload_distance = preload_distance(
      kernel, bytes_loaded_for(kernel, kernel.early_results()), 2 * tuning_cpu.farthest_preload);
}

Grid segments_grid(const Kernel& kernel, const Sizes& sizes) {
  const Index steps = sizes.bound(kernel.domain) + sizes.bound(std::get<Segments>(kernel.walk).domain);
  Grid grid = grid_with_look_back(kernel, steps, 1);
  add_splits(grid, kernel);
  // Each chunk's `Seams`.
  if (kernel.target.is_cpu())
    grid.scratch_bytes = grid.blocks * 2 * (sizeof(Index) + round_up(kernel.bytes_of(kernel.state()), 8));
  return grid;
}

/// The loads of a segment's element that wait for no other, so that a batch can ask for all of them first.
void write_direct_loads(Writer& writer, Body& item) {
  const Kernel& kernel = writer.kernel();
  ValueSet waits(kernel.code.size());
  std::string members;
  Body load = writer.body();
  for (const ValueId value : needed_by(kernel, kernel.early_results())) {
    const Instruction& own = kernel[value];
    const bool loads = own.code == Code::Gather && own.depends(OnInner);
    const bool late =
        !own.is_value() || own.code == Code::Locate || !own.loops.empty() ||
        std::any_of(own.operands.begin(), own.operands.end(), [&](ValueId k) { return waits[k]; });
    waits[value] = loads || late;
    if (!loads || late) continue;
    members += format(" {} {};", value_type(own.type), value);
    load.compute({value});
    load.line(format("direct.{0} = {0};", value));
    item.define(value, format("direct.{}", value));
  }
  writer.line(format("struct Direct {{{} }};", members));
  writer.function("void load_direct(Direct& direct, i64 inner)", load);
}

void write_item_prefetches(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  std::vector<std::string> prefetches;
  for (const ValueId value : needed_by(kernel, kernel.early_results())) {
    const Instruction& own = kernel[value];
    if (own.code == Code::Gather && kernel[own.operands.front()].code == Code::Inner)
      prefetches.push_back(format("prefetch({} + inner, count);", own.binding()));
  }
  writer.function("void preload_items(i64 inner, int count)", prefetches);
}

void write_segments(Writer& writer) {
  const auto& segments = std::get<Segments>(writer.kernel().walk);
  write_common(writer, {{"item_count", writer.body().name(segments.item_count)}});
  Body offset = writer.body(), item = writer.body();
  offset.compute({segments.offset});
  offset.line(format("return {};", offset.name(segments.offset)));
  writer.function("i64 offset(i64 inner)", offset);

  if (writer.on_cpu()) writer.constant("rolled", Demand(writer.kernel()).stays_rolled());
  writer.on_cpu() ? write_item_prefetches(writer) : write_direct_loads(writer, item);
  note_input_faults(item, writer.kernel(), "inner");
  return_items(item, writer.kernel().state(), "State");
  writer.function(writer.on_cpu() ? "State item(i64 inner)" : "State item(const Direct& direct, i64 inner)",
                  item);
  writer.line("struct Kept {};");
  // A call would take registers that the tile needs, and this stands only once in the kernel.
  write_leave(writer, "record_fault");
}

}  // namespace

extern const Skeleton segments_skeleton{"segmented reduce",
                                        has_segments,
                                        fit_segments,
                                        segments_grid,
                                        write_segments,
                                        {{shared::cuda_warp, shared::cuda_fold, shared::cuda_look_back,
                                          shared::cuda_splits, segments_common, segments_cuda},
                                         "run_segments"},
                                        {{shared::cpu_packs, segments_common, segments_cpu}, "run_segments"}};

}  // namespace fusevec::skeletons
