#include "kernel/guards.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "kernel/implication.hpp"

namespace fusevec::kernel {
namespace {

ValueId add_closed(Builder& builder, Instruction instruction) {
  const std::vector<ValueId>& operands = instruction.operands;
  if (instruction.is(Op::And)) {
    return builder.both(operands[0], operands[1]);
  }
  if (instruction.code != Code::OpenGuard) {
    instruction.loops.clear();
    return builder.add(std::move(instruction));
  }
  ValueId any = operands.front();
  for (const ValueId guard : std::span(operands).subspan(1)) any = builder.operation(Op::Or, {any, guard});
  return any;
}

}  // namespace

ValueId Guards::open(ValueId guard) {
  return builder_.add({Code::OpenGuard, Type::Bool, kernel_.code.size(), {guard}});
}

bool Guards::is_alike(ValueId open, ValueId guard) const {
  const Instruction &own = kernel_[open], &other = kernel_[guard];
  return own.code == Code::OpenGuard && own.loops == other.loops && own.dependence == other.dependence &&
         own.phase == other.phase;
}

bool Guards::widen(ValueId open, ValueId guard, bool of_elements) {
  const bool lifts = guard == always_ && of_elements && is_alike(open, builder_.position());
  // In `where(where(m, f(x), 0) > 0 || n, f(x), 0)` the second guard needs the first copy's result.
  if (!(lifts || is_alike(open, guard)) || depends_on(guard, open)) return false;
  std::vector<ValueId> promised;
  for (auto [each, end] = promised_.equal_range(open); each != end; ++each) promised.push_back(each->second);
  if (!std::all_of(promised.begin(), promised.end(), [&](ValueId wide) { return covers(wide, guard, true); }))
    return false;
  kernel_.code[open].operands.push_back(guard);
  return true;
}

bool Guards::covers(ValueId wide, ValueId narrow, bool on_promise) {
  std::vector<Promise> promises;
  if (!implies(kernel_, narrow, wide, on_promise ? &promises : nullptr)) return false;
  for (const Promise& promise : promises) promised_.emplace(promise.open, promise.implied);
  return true;
}

bool Guards::depends_on(ValueId value, ValueId open) const {
  std::unordered_set<ValueId> seen;
  for (std::vector<ValueId> pending{value}; !pending.empty();) {
    const ValueId next = pending.back();
    pending.pop_back();
    if (next == open) return true;
    if (seen.insert(next).second)
      pending.insert(pending.end(), kernel_[next].operands.begin(), kernel_[next].operands.end());
  }
  return false;
}

void close_guards(Kernel& kernel) {
  if (!kernel.has(Code::OpenGuard)) return;
  Table<ValueId, Instruction> open = std::exchange(kernel.code, {});
  Table<ValueId, ValueId> closed(open.size());
  Builder builder(kernel);
  for (const ValueId value : open.keys()) {
    for (std::vector<ValueId> pending{value}; !pending.empty();) {
      const ValueId top = pending.back();
      std::vector<ValueId>& operands = open[top].operands;
      const auto waits = [&](ValueId operand) { return closed[operand] == none; };
      if (waits(top) && std::any_of(operands.begin(), operands.end(), waits)) {
        std::copy_if(operands.rbegin(), operands.rend(), std::back_inserter(pending), waits);
        continue;
      }
      pending.pop_back();
      if (!waits(top)) continue;
      for (ValueId& operand : operands) operand = closed[operand];
      closed[top] = add_closed(builder, std::move(open[top]));
    }
  }
  for_each_consumed(kernel, [&](ValueId& value) { value = closed[value]; });
}

}  // namespace fusevec::kernel
