// Keyed reductions. The graph has each as a scan that numbers and totals the runs, and scatters of
// their heads and tails. A kernel that does nothing else need not scan twice, nor hold every element.

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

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
constexpr std::string_view runs_cuda =
#include "embedded/skeletons/runs/cuda.cuh.inc"
, runs_cpu =
#include "embedded/skeletons/runs/cpu.cuh.inc"
;
// clang-format on

/// Whether the only sinks are the results of runs, and every scan is one that numbers those same runs.
bool only_reduces_runs(const Kernel& kernel) {
  const Monoid& state = kernel.state();
  if (state.fields.empty() || !kernel.early.filters.empty()) return false;
  if (!kernel.main.stores.empty() || !kernel.total().fields.empty()) return false;
  std::set<std::size_t> counters;
  for (const Scatter& scatter : kernel.main.scatters) {
    if (!scatter.of_runs || !kernel[scatter.index].depends(OnScan)) return false;
    for (const ValueId value : needed_by(kernel, {scatter.index})) {
      if (kernel[value].code == Code::Inclusive) counters.insert(kernel[value].number);
    }
  }
  return std::all_of(state.first_fields.begin(), state.first_fields.end(), [&](std::size_t field) {
    return counters.contains(field) && state.fields[field].item == state.fields.front().item;
  });
}

/// The counter's item is the flag of a head, as a number.
bool is_at_head(const Kernel& kernel, const Scatter& scatter) {
  return kernel[kernel.state().fields.front().item].operands == std::vector{scatter.mask};
}

/// Whether a run's total is all that the value needs. `reduce_by_key(k, x).second * 2` qualifies.
bool needs_only_total(const Kernel& kernel, ValueId value) {
  const std::vector<ValueId> needed = needed_by(kernel, {value});
  return std::none_of(needed.begin(), needed.end(), [&](ValueId each) {
    return kernel[each].code == Code::Position || kernel[each].code == Code::Load;
  });
}

bool reduces_runs(const Kernel& kernel) {
  if (!only_reduces_runs(kernel)) return false;
  const auto is_late = [&](const FaultValue& fault) {
    return kernel[fault.code].depends(OnScan) || kernel[fault.value].depends(OnScan);
  };
  const auto is_at_hand = [&](const Scatter& scatter) {
    return is_at_head(kernel, scatter) ? !kernel[scatter.value].depends(OnScan)
                                       : needs_only_total(kernel, scatter.value);
  };
  const Phase& main = kernel.main;
  return std::none_of(main.faults.begin(), main.faults.end(), is_late) &&
         std::all_of(main.scatters.begin(), main.scatters.end(), is_at_hand);
}

/// The fields of the state that a GPU holds for each run: all but those that count heads.
std::vector<std::size_t> run_fields(const Kernel& kernel) {
  if (kernel.target.is_cpu()) return {};
  std::vector<std::size_t> fields(kernel.state().fields.size());
  std::iota(fields.begin(), fields.end(), 0);
  for (const std::size_t counter : kernel.state().first_fields) std::erase(fields, counter);
  return fields;
}

void fit_runs(Kernel& kernel) {
  Runs& runs = kernel.walk.emplace<Runs>();
  for (const Scatter& scatter : std::exchange(kernel.main.scatters, {})) {
    (is_at_head(kernel, scatter) ? runs.keys : runs.totals).push_back({scatter.binding, scatter.value});
  }
  kernel.early.faults = std::exchange(kernel.main.faults, {});

  Demand demand(kernel);
  for (const Store& key : runs.keys) demand.hold(kernel[key.value].type);
  for (const std::size_t field : run_fields(kernel))
    demand.hold(kernel[kernel.state().fields[field].item].type);
  adopt(kernel, scan_geometry(kernel, demand), demand);
}

Grid runs_grid(const Kernel& kernel, const Sizes& sizes) {
  return grid_with_look_back(kernel, sizes.bound(kernel.domain), 0);
}

/// A GPU holds the total of the run that a head closes, beside the keys that `stash` has lines for.
void write_closed_runs(Writer& writer, TileMemory& memory, std::vector<std::string> stash) {
  const Kernel& kernel = writer.kernel();
  std::vector<std::string> closed_run{"State r{};"};
  for (const std::size_t field : run_fields(kernel)) {
    const graph::Type type = writer.type(kernel.state().fields[field].item);
    const std::string array = memory.next_array(type);
    stash.push_back(format("{}[place] = closed.field{};", array, field));
    closed_run.push_back(format("r.field{} = {};", field, from_memory(type, array + "[place]")));
  }
  closed_run.emplace_back("return r;");
  writer.function("void stash(const Keys& keys, int j, const State& closed, int place)", stash);
  writer.function("State closed_run(int place)", closed_run);
}

void write_runs(Writer& writer) {
  const Kernel& kernel = writer.kernel();
  const auto& runs = std::get<Runs>(kernel.walk);
  write_common(writer);
  write_carry(writer);
  write_loads(writer, needed_by(kernel, kernel.early_results()), "Inputs", "load");
  writer.function("static auto heads(const State& state)", {"return state.field0;"});

  TileMemory memory(kernel);
  Body enter = writer.body();
  enter.compute(kernel.early_results());
  note_input_faults(enter, kernel, "first + j");
  std::string keys;
  std::vector<std::string> stash, emit_key;
  for (const auto& [id, value, mirror] : runs.keys) {
    const int binding = id.number();
    const std::string array = memory.next_array(writer.type(value));
    keys += format(" {} field{}[width];", memory_type(writer.type(value)), binding);
    enter.line(format("keys.field{}[j] = {};", binding, enter.name(value)));
    stash.push_back(format("{}[place] = keys.field{}[j];", array, binding));
    emit_key.push_back(format("p{}[run] = {}[place];", binding, array));
  }
  return_items(enter, kernel.state(), "State");
  Body emit_total = writer.body();
  for (const Store& total : runs.totals) {
    emit_total.compute({total.value});
    emit_total.line(format("{}[run] = {};", total.binding, emit_total.name(total.value)));
  }

  writer.line(format("struct Keys {{{} }};", keys));
  writer.function("State enter(const Inputs& in, Keys& keys, i64 first, int j)", enter);
  if (writer.on_cpu()) {
    writer.function("void stash(const Keys& keys, int j, i64 place)", stash);
  } else {
    write_closed_runs(writer, memory, std::move(stash));
  }
  writer.function("void emit_key(int place, i64 run)", emit_key);
  writer.function("void emit_total(const State& after, i64 run)", emit_total);
}

}  // namespace

extern const Skeleton runs_skeleton{
    "keyed reduce",
    reduces_runs,
    fit_runs,
    runs_grid,
    write_runs,
    {{shared::cuda_warp, shared::cuda_fold, shared::cuda_look_back, shared::cuda_tiles, runs_cuda},
     "run_runs"},
    {{shared::cpu_packs, shared::cpu_running, runs_cpu}, "run_runs"}};

}  // namespace fusevec::skeletons
