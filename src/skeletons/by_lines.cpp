#include "skeletons/by_lines.hpp"

#include <algorithm>

#include "codegen/lines.hpp"

namespace fusevec::skeletons {
namespace {

constexpr int worth_keeping = 8;

/// What computing each value again would take for an element. On a GPU a load is a trip to memory.
Table<ValueId, int> work_of(const Kernel& kernel) {
  Table<ValueId, int> work;
  for (const Instruction& each : kernel.code) {
    const bool loads = each.code == Code::Load || each.code == Code::Gather;
    int own = !each.is_value()                   ? worth_keeping
              : loads && !kernel.target.is_cpu() ? worth_keeping / 2
                                                 : each.cost();
    for (const ValueId operand : each.operands) own += work[operand];
    work.add(each.depends(OnPosition) ? std::min(own, worth_keeping) : 0);
  }
  return work;
}

}  // namespace

void keep_across_folds(Kernel& kernel, int budget) {
  auto& lines = std::get<Lines>(kernel.walk);
  const Table<ValueId, int> work = work_of(kernel);
  Table<ValueId, int> first_phase(kernel.code.size(), -1);
  for (int phase = 0; phase <= std::ssize(lines.folds); ++phase) {
    ValueSet seen(kernel.code.size());
    for (std::vector<ValueId> pending = codegen::results_of_phase(kernel, phase); !pending.empty();) {
      const ValueId value = pending.back();
      const Instruction& own = kernel[value];
      pending.pop_back();
      if (seen[value] || !own.depends(OnPosition) ||
          (lines.kept.contains(value) && lines.kept[value] < phase))
        continue;
      seen[value] = true;
      const bool loads = (own.code == Code::Load || own.code == Code::Gather) && !kernel.target.is_cpu();
      if (own.code == Code::Running) {
        lines.kept[value] = own.phase - 1;
      } else if (first_phase[value] >= 0 && own.is_value() && own.loops.empty() &&
                 (loads || work[value] == worth_keeping) && graph::size_of(own.type) <= budget) {
        lines.kept[value] = first_phase[value];
        budget -= graph::size_of(own.type);
      } else {
        if (first_phase[value] < 0) first_phase[value] = phase;
        pending.insert(pending.end(), own.operands.begin(), own.operands.end());
      }
    }
  }
}

int kept_bytes(const Kernel& kernel) {
  int bytes = 0;
  for (const auto& [value, fold] : kernel.lines()->kept) bytes += graph::size_of(kernel[value].type);
  return bytes;
}

Grid grid_of_blocks(const Kernel& kernel, Index blocks, int threads) {
  Grid grid = grid_of_tiles(kernel, blocks * kernel.geometry.tile());
  grid.threads = threads;
  return grid;
}

}  // namespace fusevec::skeletons
