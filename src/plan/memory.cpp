#include "plan/memory.hpp"

#include <algorithm>
#include <map>

namespace fusevec::plan {
namespace {

constexpr int most_reserved_temporaries = 2;

class MemoryPlanner {
 public:
  MemoryPlanner(Plan& plan, const std::vector<int>& replaces) : plan_(plan), taken_(plan.slots.size()) {
    for (std::size_t k = 0; k < replaces.size(); ++k) {
      if (replaces[k] != none) replaced_by_[plan.outputs[k].slot] = replaces[k];
    }
    for (int number = 0; number < static_cast<int>(plan.steps.size()); ++number) {
      const Step& step = plan.steps[number];
      if (step.action == Step::Action::Wait || step.action == Step::Action::RadixSort)
        last_fallible_ = number;
      for (const int slot : step.reads) note_use(slot, number);
      for (const Step::Write& write : step.writes) {
        uses_[write.slot] = {number, 0};
        if (write.from != none) note_use(write.from, number);
      }
    }
    // Whatever follows an overwrite is allocated before it, which must not keep many temporaries alive at
    // once.
    int temporaries = 0;
    for (int number = static_cast<int>(plan.steps.size()) - 1; number > last_fallible_; --number) {
      for (const Step::Write& write : plan.steps[number].writes) {
        const Slot& slot = plan.slots[write.slot];
        temporaries += slot.domain != none && !slot.output && write.start != Step::Start::Copied ? 1 : 0;
      }
      if (temporaries > most_reserved_temporaries) last_fallible_ = number;
    }
  }

  void run() {
    for (int number = 0; number < static_cast<int>(plan_.steps.size()); ++number) {
      Step& step = plan_.steps[number];
      for (std::size_t k = 0; k < step.writes.size(); ++k) {
        Step::Write& write = step.writes[k];
        const int from = memory_to_take(step, number, k);
        if (from == none) continue;
        write.start = Step::Start::TakenOver;
        write.from = from;
        taken_[from] = true;
        if (plan_.slots[from].donated && plan_.first_overwrite == none) plan_.first_overwrite = number;
      }
    }
    for (const auto& [memory, use] : uses_) {
      if (memory >= 0 && !plan_.slots[memory].output) plan_.steps[use.step].releases.push_back(memory);
    }
  }

 private:
  struct LastUse {
    int step = none;
    int count = 0;  ///< Within that step.
  };

  /// Slices of one input are one piece of memory.
  int memory_of(int slot) const {
    return plan_.slots[slot].input == none ? slot : -1 - plan_.slots[slot].storage;
  }

  void note_use(int slot, int step) {
    LastUse& use = uses_[memory_of(slot)];
    use = {step, use.step == step ? use.count + 1 : 1};
  }

  /// Whether the slot's memory is of no more use once this step has read it, in one way only.
  bool ends_at(int slot, int number) const {
    const Slot& own = plan_.slots[slot];
    if (taken_[slot] || own.output) return false;
    // An input must stay whole while a later step can still fail.
    if (own.input != none && (!own.donated || number <= last_fallible_)) return false;
    const auto use = uses_.find(memory_of(slot));
    return use != uses_.end() && use->second.step == number && use->second.count == 1;
  }

  int memory_to_take(const Step& step, int number, std::size_t k) const {
    const Step::Write& write = step.writes[k];
    if (step.action == Step::Action::RadixSort) return ends_at(step.reads[k], number) ? step.reads[k] : none;
    // Each result of a merge sort is followed by its spare, and the first round can work in place.
    if (step.action == Step::Action::MergeSort) {
      const int input = step.reads[k / 2];
      return k % 2 == 1 && plan_.slots[input].input == none && ends_at(input, number) ? input : none;
    }
    if (write.start == Step::Start::Copied) return ends_at(write.from, number) ? write.from : none;

    // A result can overwrite what the kernel reads at that position only.
    const std::vector<Binding>& bindings = plan_.kernels[step.kernel].bindings;
    const auto in_step = [&](int slot) {
      return std::any_of(bindings.begin(), bindings.end(), [&](const Binding& each) {
        return each.source == Binding::Source::Address && each.index == slot && !each.scattered;
      });
    };
    const Slot& result = plan_.slots[write.slot];
    const auto fits = [&](int slot) {
      const Slot& other = plan_.slots[slot];
      return other.domain == result.domain && other.type == result.type;
    };
    if (!in_step(write.slot)) return none;
    if (const auto replaced = replaced_by_.find(write.slot); replaced != replaced_by_.end()) {
      const int input = replaced->second;
      const auto use = uses_.find(memory_of(input));
      const bool done_with = use->second.step < number && number > last_fallible_ && !taken_[input];
      if (fits(input) && (done_with || (ends_at(input, number) && in_step(input)))) return input;
    }
    for (const int slot : step.reads) {
      if (plan_.slots[slot].input == none && fits(slot) && ends_at(slot, number) && in_step(slot))
        return slot;
    }
    return none;
  }

  Plan& plan_;
  std::map<int, LastUse> uses_;     // by memory
  std::map<int, int> replaced_by_;  // the input, by the slot of the output
  std::vector<bool> taken_;
  int last_fallible_ = none;
};

}  // namespace

void plan_memory(Plan& plan, const std::vector<int>& replaces) { MemoryPlanner(plan, replaces).run(); }

}  // namespace fusevec::plan
