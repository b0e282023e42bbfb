#include "skeletons/scan/phases.hpp"

#include <algorithm>
#include <set>

namespace fusevec::skeletons {
namespace {

using namespace kernel;

/// The values that need neither the scan's result nor an input that the early phase does not load anyway.
ValueSet find_early(const Kernel& kernel) {
  std::set<std::uint64_t> loaded;
  for (const ValueId value : needed_by(kernel, kernel.early_results())) {
    if (kernel[value].code == Code::Load) loaded.insert(kernel[value].number);
  }
  ValueSet early;
  for (const Instruction& each : kernel.code) {
    const bool inputs_early =
        std::all_of(each.operands.begin(), each.operands.end(), [&](ValueId k) { return early[k]; });
    early.add(inputs_early && !each.depends(OnScan) &&
              (each.code != Code::Load || loaded.contains(each.number)));
  }
  return early;
}

/// The values that are cheap to compute from the position alone.
ValueSet find_free(const Kernel& kernel) {
  ValueSet free;
  for (const Instruction& each : kernel.code) {
    const bool cheap = each.code == Code::Position || each.code == Code::Quotient ||
                       each.code == Code::Halted || (each.code == Code::Operation && each.cost() <= 1);
    free.add(!each.depends(OnPosition | OnTime) ||
             (cheap &&
              std::all_of(each.operands.begin(), each.operands.end(), [&](ValueId k) { return free[k]; })));
  }
  return free;
}

}  // namespace

void split_phases(Kernel& kernel) {
  const ValueSet early = find_early(kernel), free = find_free(kernel);
  const auto late = std::stable_partition(
      kernel.main.faults.begin(), kernel.main.faults.end(),
      [&](const FaultValue& fault) { return !early[fault.code] || !early[fault.value]; });
  kernel.early.faults.assign(late, kernel.main.faults.end());
  kernel.main.faults.erase(late, kernel.main.faults.end());

  // A GPU scans in the main phase, so it needs the items again. The CPU keeps its scanned chunk instead.
  std::vector<ValueId> pending = kernel.element_results();
  if (!kernel.target.is_cpu() && !pending.empty()) {
    for (const Monoid::Field& field : kernel.state().fields) pending.push_back(field.item);
  }
  ValueSet seen(kernel.code.size());
  while (!pending.empty()) {
    const ValueId value = pending.back();
    pending.pop_back();
    if (seen[value] || free[value]) continue;
    seen[value] = true;
    const Instruction& own = kernel[value];
    // A cheap step from one value that is no wider is done again, since others often need that value too.
    const auto held = [&](ValueId k) { return !free[k]; };
    const auto source = std::find_if(own.operands.begin(), own.operands.end(), held);
    const bool repeat = own.code == Code::Operation && own.cost() <= 1 &&
                        std::count_if(own.operands.begin(), own.operands.end(), held) == 1 &&
                        graph::size_of(kernel[*source].type) <= graph::size_of(own.type);
    if (early[value] && own.loops.empty() && own.is_value() && !repeat) {
      kernel.early.kept.push_back(value);
    } else {
      pending.insert(pending.end(), own.operands.begin(), own.operands.end());
    }
  }
  std::sort(kernel.early.kept.begin(), kernel.early.kept.end());
}

}  // namespace fusevec::skeletons
