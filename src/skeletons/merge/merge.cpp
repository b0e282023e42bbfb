// A merge of two sorted arrays, or one round of a sort by a comparator.

#include <algorithm>

#include "skeletons/demand.hpp"
#include "skeletons/shared/sources.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::skeletons {
namespace {

using namespace codegen;
using fmt::format;

// clang-format off
constexpr std::string_view merge_common =
#include "embedded/skeletons/merge/common.cuh.inc"
, merge_cuda =
#include "embedded/skeletons/merge/cuda.cuh.inc"
, merge_cpu =
#include "embedded/skeletons/merge/cpu.cuh.inc"
;
// clang-format on

bool merges(const Kernel& kernel) { return std::holds_alternative<Merging>(kernel.walk); }

/// The size of the generated struct `Item`, or a little more.
int item_bytes(const Kernel& kernel) {
  const std::vector<BindingId>& fields = std::get<Merging>(kernel.walk).merged;
  int bytes = 0;
  for (const BindingId field : fields) bytes += graph::size_of(kernel.bindings[field].type);
  return fields.size() == 1 ? bytes : static_cast<int>(round_up(bytes, 8));
}

// A thread has an odd number of items, to spread them over the memory banks, and holds them in registers.
Geometry merge_on_gpu(const Kernel& kernel, const Demand& demand) {
  constexpr int held_bytes = 128;
  const Tuning tuning = tuning_for(kernel.target);
  const int bytes = item_bytes(kernel);
  const int items = demand.loops ? 1 : std::min(held_bytes / bytes, unrolled_work / demand.work);
  Geometry shape{.packs = (std::clamp(items, 1, tuning.merge_packs) - 1) | 1};
  shape.threads = std::max(32, fitting(tuning.merge_tile_bytes, shape.packs * bytes, tuning.merge_threads));
  shape.tile_bytes = (static_cast<int>(shape.tile()) + shape.packs + 1) * bytes;
  return shape;
}

/// A long comparison keeps a core busy by itself.
int ways_on_cpu(const Kernel& kernel) {
  constexpr int most_work = 24, most_bytes = 16;
  const Demand demand(kernel);
  return demand.loops || demand.work > most_work || item_bytes(kernel) > most_bytes ? 1
                                                                                    : tuning_cpu.merge_ways;
}

void fit_merge(Kernel& kernel) {
  if (!kernel.target.is_cpu()) kernel.bindings.add({Binding::Source::Splits, Type::I32});
  const Demand demand(kernel);
  adopt(kernel,
        kernel.target.is_cpu() ? Geometry{.packs = tuning_cpu.merge_run} : merge_on_gpu(kernel, demand),
        demand);
}

Grid merge_grid(const Kernel& kernel, const Sizes& sizes) {
  Grid grid = grid_of_tiles(kernel, sizes.bound(kernel.domain));
  add_splits(grid, kernel);
  return grid;
}

void write_merging(Writer& writer) {
  const auto& merging = std::get<Merging>(writer.kernel().walk);
  write_common(writer, {{"first_length", writer.body().name(merging.first_length)},
                        {"run", merging.run ? format("{}", merging.run) : "0"}});
  std::vector<graph::Type> types;
  std::vector<std::string> put;
  for (const BindingId binding : merging.merged) {
    put.push_back(format("{}[i] = item.field{};", binding, types.size()));
    types.push_back(writer.kernel().bindings[binding].type);
  }
  const auto get = [&](const char* array) {
    std::vector<std::string> lines{"Item item;"};
    for (std::size_t k = 0; k < types.size(); ++k) {
      const std::string element = format(fmt::runtime(array), merging.first[k], merging.second[k]) + "[i]";
      lines.push_back(format("item.field{} = {};", k, from_memory(types[k], element)));
    }
    lines.emplace_back("return item;");
    return lines;
  };

  writer.constant("sorts", merging.run != none);
  if (writer.on_cpu()) writer.constant("ways", ways_on_cpu(writer.kernel()));
  writer.record("Item", types);
  writer.function("Item first(i64 i) const", get("{0}"));
  writer.function("Item second(i64 i) const", get("{1}"));
  writer.function("void put(i64 i, const Item& item)", put);

  Body less = writer.body();
  if (merging.fault) less.report({merging.fault}, "-1");
  less.compute({merging.less});
  less.line(format("return {};", less.name(merging.less)));
  writer.function("bool less(const Item& a, const Item& b)", less);
}

}  // namespace

extern const Skeleton merge_skeleton{
    "merge",
    merges,
    fit_merge,
    merge_grid,
    write_merging,
    {{shared::cuda_warp, shared::cuda_splits, merge_common, merge_cuda}, "run_merge"},
    {{merge_common, merge_cpu}, "run_merge"}};

}  // namespace fusevec::skeletons
