#include "plan/halves.hpp"

#include <algorithm>
#include <set>

namespace fusevec::plan {
namespace {

/// The values that need neither the scan's result nor an input that the first half does not load anyway.
std::vector<bool> find_early(const Kernel& kernel) {
  std::set<std::uint64_t> loaded;
  for (const int value : needed_by(kernel, kernel.early_results())) {
    if (kernel[value].code == Code::Load) loaded.insert(kernel[value].number);
  }
  std::vector<bool> early;
  for (const Instruction& each : kernel.code) {
    const bool inputs_early =
        std::all_of(each.operands.begin(), each.operands.end(), [&](int k) { return early[k]; });
    early.push_back(inputs_early && (each.dependence & OnScan) == 0 &&
                    (each.code != Code::Load || loaded.contains(each.number)));
  }
  return early;
}

/// The values that are cheap to compute from the position alone.
std::vector<bool> find_free(const Kernel& kernel) {
  std::vector<bool> free;
  for (const Instruction& each : kernel.code) {
    const bool cheap = each.code == Code::Position || each.code == Code::Quotient ||
                       (each.code == Code::Operation && graph::info(static_cast<Op>(each.number)).cost <= 1);
    free.push_back(
        (each.dependence & OnPosition) == 0 ||
        (cheap && std::all_of(each.operands.begin(), each.operands.end(), [&](int k) { return free[k]; })));
  }
  return free;
}

}  // namespace

void split_into_halves(Kernel& kernel, const Target& target) {
  const std::vector<bool> early = find_early(kernel), free = find_free(kernel);
  const auto late =
      std::stable_partition(kernel.faults.begin(), kernel.faults.end(),
                            [&](const Fault& fault) { return !early[fault.code] || !early[fault.value]; });
  kernel.early_faults.assign(late, kernel.faults.end());
  kernel.faults.erase(late, kernel.faults.end());

  // A GPU scans in the second half, so it needs the items again. The CPU keeps its scanned chunk instead.
  std::vector<int> pending = kernel.element_results();
  if (target.language == Target::Language::Cuda && !pending.empty()) {
    for (const Monoid::Field& field : kernel.state.fields) pending.push_back(field.item);
  }
  std::vector<bool> seen(kernel.code.size());
  while (!pending.empty()) {
    const int value = pending.back();
    pending.pop_back();
    if (seen[value] || free[value]) continue;
    seen[value] = true;
    const Instruction& own = kernel[value];
    // A cheap step from one value that is no wider is done again, since others often need that value too.
    const auto held = [&](int k) { return !free[k]; };
    const auto source = std::find_if(own.operands.begin(), own.operands.end(), held);
    const bool repeat = own.code == Code::Operation && graph::info(static_cast<Op>(own.number)).cost <= 1 &&
                        std::count_if(own.operands.begin(), own.operands.end(), held) == 1 &&
                        graph::size_of(kernel[*source].type) <= graph::size_of(own.type);
    if (early[value] && own.loops.empty() && own.is_value() && !repeat) {
      kernel.kept.push_back(value);
    } else {
      pending.insert(pending.end(), own.operands.begin(), own.operands.end());
    }
  }
  std::sort(kernel.kept.begin(), kernel.kept.end());
}

}  // namespace fusevec::plan
