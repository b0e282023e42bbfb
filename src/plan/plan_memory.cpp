#include "plan/plan_memory.hpp"

#include <algorithm>
#include <map>

namespace fusevec::plan {
namespace {

using Start = Write::Start;

class MemoryPlanner {
 public:
  explicit MemoryPlanner(Plan& plan) : plan_(plan), taken_(plan.slots.size()) {
    for (const Plan::Output& output : plan.outputs) {
      if (output.replaces) replaced_by_[output.slot] = output.replaces;
    }
    for (int number = 0; number < std::ssize(plan.steps); ++number) {
      const Step& step = plan.steps[number];
      for (const SlotId slot : step.reads) note_use(slot, number);
      for (const Write& write : step.writes) {
        uses_[memory_of(write.slot)] = {number, 0};
        if (write.from) note_use(write.from, number);
      }
    }
  }

  void run() {
    for (int number = 0; number < std::ssize(plan_.steps); ++number) {
      Step& step = plan_.steps[number];
      for (Write& write : step.writes) {
        const SlotId from = std::visit(
            [&](const auto& action) { return memory_to_take(action, number, write); }, step.action);
        if (!from) continue;
        write = {write.slot, Start::TakenOver, from};
        taken_[from] = true;
        if (plan_.slots[from].donated && !plan_.first_overwrite) plan_.first_overwrite = number;
      }
    }
    for (const auto& [memory, use] : uses_) {
      if (memory.own && !plan_.slots[memory.own].output) plan_.steps[use.step].releases.push_back(memory.own);
    }
  }

 private:
  /// A slot of the plan's own, or the storage of an input. `v` and `slice(v, 1, n)` are one piece of memory.
  struct Memory {
    SlotId own;
    std::uint64_t storage = 0;
    auto operator<=>(const Memory&) const = default;
  };
  struct LastUse {
    int step = -1;
    int count = 0;  ///< Within that step.
  };

  /// After a failure `v = f(v)` must leave `v` whole, so no input is overwritten up to this step.
  static int last_fallible(const Plan& plan) {
    // Whatever follows an overwrite is allocated before it, which must not keep many temporaries alive.
    constexpr int most_reserved_temporaries = 2;
    int temporaries = 0, number = static_cast<int>(plan.steps.size()) - 1;
    for (; number >= 0; --number) {
      const Step& step = plan.steps[number];
      for (const Write& write : step.writes) {
        const Slot& slot = plan.slots[write.slot];
        temporaries += slot.domain && !slot.output && write.start != Start::Copied ? 1 : 0;
      }
      if (step.kernel() == nullptr || temporaries > most_reserved_temporaries) break;
    }
    return number;
  }

  Memory memory_of(SlotId slot) const {
    return plan_.slots[slot].input ? Memory{none, plan_.slots[slot].storage} : Memory{slot};
  }

  void note_use(SlotId slot, int step) {
    LastUse& use = uses_[memory_of(slot)];
    use = {step, use.step == step ? use.count + 1 : 1};
  }

  /// Whether the slot's memory is of no more use once this step has read it, in one way only.
  bool ends_at(SlotId slot, int number) const {
    const Slot& own = plan_.slots[slot];
    if (taken_[slot] || own.output) return false;
    if (own.input && (!own.donated || number <= last_fallible_)) return false;
    const auto use = uses_.find(memory_of(slot));
    return use != uses_.end() && use->second.step == number && use->second.count == 1;
  }

  static SlotId memory_to_take(const Wait&, int, const Write&) { return none; }
  static SlotId memory_to_take(const Matmul&, int, const Write&) { return none; }

  /// `sort(x + 1)` may sort in the memory of the sum.
  SlotId memory_to_take(const RadixSort& sort, int number, const Write& write) const {
    for (const Sorted& field : sort.fields) {
      if (field.result == write.slot && field.input && ends_at(field.input, number)) return field.input;
    }
    return none;
  }

  /// After the first round of `sort(x + 1, less)`, the memory of the sum is spare.
  SlotId memory_to_take(const MergeRounds& sort, int number, const Write& write) const {
    for (const Sorted& field : sort.fields) {
      if (field.spare == write.slot && !plan_.slots[field.input].input && ends_at(field.input, number))
        return field.input;
    }
    return none;
  }

  SlotId memory_to_take(const Launch& launch, int number, const Write& write) const {
    // In `scatter(scatter(x, i, a), j, b)` the second needs no copy of its base.
    if (write.start == Start::Copied) return ends_at(write.from, number) ? write.from : none;

    // `v = v * 2` can overwrite `v`, which it reads at that position only. `v = reverse(v)` cannot.
    const auto in_step = [&](SlotId slot) {
      return std::any_of(
          launch.kernel.bindings.begin(), launch.kernel.bindings.end(), [&](const Binding& each) {
            return each.source == Binding::Source::Address && each.slot == slot && !each.scattered;
          });
    };
    const Slot& result = plan_.slots[write.slot];
    const auto fits = [&](SlotId slot) {
      return plan_.slots[slot].domain == result.domain && plan_.slots[slot].type == result.type;
    };
    if (!in_step(write.slot)) return none;
    if (const auto replaced = replaced_by_.find(write.slot); replaced != replaced_by_.end()) {
      const SlotId input = replaced->second;
      // In `v = y / sum(v)` an earlier step was the last to read `v`.
      const auto use = uses_.find(memory_of(input));
      const bool done_with =
          use != uses_.end() && use->second.step < number && number > last_fallible_ && !taken_[input];
      if (fits(input) && (done_with || (ends_at(input, number) && in_step(input)))) return input;
    }
    for (const SlotId slot : plan_.steps[number].reads) {
      if (!plan_.slots[slot].input && fits(slot) && ends_at(slot, number) && in_step(slot)) return slot;
    }
    return none;
  }

  Plan& plan_;
  const int last_fallible_ = last_fallible(plan_);
  std::map<Memory, LastUse> uses_;
  std::map<SlotId, SlotId> replaced_by_;  // the input, by the output
  Table<SlotId, bool> taken_;
};

}  // namespace

Plan plan_memory(Plan plan) {
  MemoryPlanner(plan).run();
  return plan;
}

}  // namespace fusevec::plan
