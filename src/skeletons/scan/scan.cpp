// Scans and filters, in one walk with two phases: before the look-back and after it.

#include <algorithm>

#include "codegen/elements.hpp"
#include "codegen/look_back.hpp"
#include "skeletons/demand.hpp"
#include "skeletons/scan/phases.hpp"
#include "skeletons/searches.hpp"
#include "skeletons/shared/sources.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::skeletons {
namespace {

using namespace codegen;
using fmt::format;

// clang-format off
constexpr std::string_view scan_cuda =
#include "embedded/skeletons/scan/cuda.cuh.inc"
, scan_cpu =
#include "embedded/skeletons/scan/cpu.cuh.inc"
;
// clang-format on

bool looks_back(const Kernel& kernel) { return kernel.looks_back(); }

void fit_scan(Kernel& kernel) {
  search_ahead(kernel);
  split_phases(kernel);
  const Demand demand(kernel);
  adopt(kernel, scan_geometry(kernel, demand), demand);
}

Grid scan_grid(const Kernel& kernel, const Sizes& sizes) {
  return grid_with_look_back(kernel, sizes.bound(kernel.domain), std::ssize(kernel.early.filters));
}

void write_kept(Writer& writer, TileMemory& memory) {
  std::string members;
  std::vector<std::string> park, unpark;
  for (const ValueId value : writer.kernel().early.kept) {
    const std::string array = memory.next_array(writer.type(value));
    members += format(" {} {};", pack_of(writer.type(value)), value);
    park.push_back(format("kept.{}.template store<false>({} + place, width);", value, array));
    unpark.push_back(format("kept.{}.template load<false, true>({} + place, width);", value, array));
  }
  writer.line(format("struct Kept {{{} }};", members));
  writer.function("void park(const Kept& kept, i64 place)", park);
  writer.function("void unpark(Kept& kept, i64 place)", unpark);
}

void write_picks(Writer& writer, TileMemory& memory) {
  const Kernel& kernel = writer.kernel();
  std::string members;
  std::vector<std::string> stash, emit;
  for (std::size_t k = 0; k < kernel.early.filters.size(); ++k) {
    for (const Store& store : kernel.early.filters[k].stores) {
      const std::string array = memory.next_array(writer.type(store.value));
      members += format(" {} field{}[width];", memory_type(writer.type(store.value)), store.binding.number());
      stash.push_back(
          format("if (filter == {}) {}[place] = picks.field{}[j];", k, array, store.binding.number()));
      emit.push_back(
          writer.on_cpu()
              ? format("if (filter == {}) put_all(streams, {} + rank, {}, count);", k, store.binding, array)
              : format("if (filter == {}) {}[rank] = {}[place];", k, store.binding, array));
    }
  }
  writer.line(format("struct Picks {{ bool keeps[filters + (filters == 0)][width];{} }};", members));
  writer.function("void stash(int filter, const Picks& picks, int j, int place)", stash);
  writer.function(format("void emit(int filter, int {}, i64 rank)", writer.on_cpu() ? "count" : "place"),
                  emit);
}

void write_enter(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  std::vector<ValueId> results = kernel.early_results();
  results.insert(results.end(), kernel.early.kept.begin(), kernel.early.kept.end());
  write_loads(writer, needed_by(kernel, results), "Inputs", "load");

  Body body = writer.body();
  body.compute(results);
  note_input_faults(body, kernel, "first + j");
  for (const ValueId value : kernel.early.kept) body.line(format("kept.{0}.at[j] = {0};", value));
  for (std::size_t k = 0; k < kernel.early.filters.size(); ++k) {
    body.line(format("picks.keeps[{}][j] = {};", k, body.name(kernel.early.filters[k].mask)));
    for (const Store& store : kernel.early.filters[k].stores) {
      body.line(format("picks.field{}[j] = {};", store.binding.number(), body.name(store.value)));
    }
  }
  return_items(body, kernel.state(), "State");
  writer.function("State enter(const Inputs& in, Kept& kept, Picks& picks, i64 first, int j)", body);
}

/// Whether the CPU computes all masks before any values. That pays where the masks are most of the work.
bool picks_by_flags(const Kernel& kernel) {
  constexpr int least_mask_work = 12;
  std::vector<ValueId> masks, values;
  for (const Filter& filter : kernel.early.filters) {
    masks.push_back(filter.mask);
    for (const Store& store : filter.stores) values.push_back(store.value);
  }
  const auto work_for = [&](const std::vector<ValueId>& results) {
    int work = 0;
    for (const ValueId value : needed_by(kernel, results))
      work += kernel[value].dependence != 0 ? kernel[value].cost() : 0;
    return work;
  };
  const auto reads_neighbour = [](const Instruction& each) {
    return each.code == Code::Load && each.shift != 0;
  };
  if (!kernel.state().fields.empty() || std::ranges::any_of(kernel.code, reads_neighbour)) return false;
  if (!kernel.searches.empty()) return true;
  const bool only_computes = !kernel.has(Code::Loop) && !kernel.has(Code::Call) && !kernel.has(Code::Locate);
  return only_computes && work_for(masks) >= std::max(least_mask_work, 2 * work_for(values));
}

void write_scan(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  write_common(writer);
  writer.constant("scans", !kernel.state().fields.empty());
  writer.constant("filters", static_cast<long long>(kernel.early.filters.size()));
  if (writer.on_cpu()) writer.constant("picks_by_flags", picks_by_flags(kernel));
  writer.constant("has_epilogue", !kernel.element_results().empty());
  writer.constant("holds_late_faults", kernel.geometry.holds_late_faults);
  writer.constant("late_packs_in_flight", kernel.geometry.late_packs_in_flight);

  TileMemory memory(kernel);
  write_kept(writer, memory);
  write_picks(writer, memory);
  write_carry(writer);
  write_enter(writer);
  if (!writer.on_cpu()) {
    Body item = body_with_kept(writer);
    return_items(item, kernel.element_results().empty() ? Monoid{} : kernel.state(), "State");
    writer.function("State item(const Kept& kept, i64 first, int j)", item);
  }
  write_leave(writer, kernel.geometry.holds_late_faults ? "held.hold" : "report");
}

}  // namespace

extern const Skeleton scan_skeleton{
    "scan",
    looks_back,
    fit_scan,
    scan_grid,
    write_scan,
    {{shared::cuda_warp, shared::cuda_fold, shared::cuda_look_back, shared::cuda_tiles, scan_cuda},
     "run_scan"},
    {{shared::cpu_packs, shared::cpu_running, scan_cpu}, "run_scan"}};

}  // namespace fusevec::skeletons
