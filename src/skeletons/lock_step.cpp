#include "skeletons/lock_step.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace fusevec::skeletons {

using namespace kernel;

namespace {

/// Follows the condition back through the fields of the state that it reads.
bool ends_together(const Kernel& kernel, const Instruction& loop) {
  const LoopOperands parts(loop);
  ValueSet seen(kernel.code.size());
  for (std::vector<ValueId> deciding{parts.condition}; !deciding.empty();) {
    for (const ValueId value : needed_by(kernel, std::exchange(deciding, {}), seen)) {
      const Instruction& own = kernel[value];
      seen[value] = true;
      if (own.depends(OnPosition)) return false;
      if (own.code != Code::LoopState) continue;
      if (own.own_loop() != loop.own_loop()) return false;
      deciding.insert(deciding.end(), {parts.init[own.shift], parts.next[own.shift]});
    }
  }
  return true;
}

}  // namespace

bool can_run_in_lock_step(const Kernel& kernel) {
  if (kernel.has(Code::Call) || kernel.has(Code::Locate)) return false;
  std::set<LoopId> steady;
  for (const Instruction& each : kernel.code) {
    if (each.code == Code::Loop && ends_together(kernel, each)) steady.insert(each.own_loop());
  }
  return std::all_of(kernel.code.begin(), kernel.code.end(), [&](const Instruction& each) {
    const auto is_steady = [&](LoopId loop) { return steady.contains(loop); };
    if (std::all_of(each.loops.begin(), each.loops.end(), is_steady)) return true;
    if (each.code != Code::Operation) return each.code == Code::LoopState;
    return each.cost() <= (graph::is_float(each.type) ? 4 : 1);
  });
}

}  // namespace fusevec::skeletons
