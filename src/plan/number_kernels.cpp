#include "plan/number_kernels.hpp"

#include <set>

namespace fusevec::plan {
namespace {

bool sorts_records(const Step& step) {
  const auto* sort = std::get_if<RadixSort>(&step.action);
  return sort != nullptr && sort->of_records;
}

bool only_stores(const Step& step) {
  if (!step.is<Launch>() || !step.domain) return false;
  const Kernel& kernel = *step.kernel();
  const bool folds = kernel.lines() != nullptr && !kernel.lines()->folds.empty();
  return !folds && !kernel.looks_back() && kernel.total().fields.empty() && kernel.main.scatters.empty();
}

/// For each step, the sort of records that alone uses what it writes, or else itself.
std::vector<std::size_t> owners_of(const Plan& plan) {
  std::vector<std::size_t> owners(plan.steps.size());
  Table<SlotId, std::set<std::size_t>> readers(plan.slots.size());
  for (std::size_t k = plan.steps.size(); k-- > 0;) {
    const Step& step = plan.steps[k];
    std::set<std::size_t> users;
    bool is_inner = sorts_records(step) || only_stores(step);
    for (const Write& write : step.writes) {
      is_inner &= !plan.slots[write.slot].output;
      users.insert(readers[write.slot].begin(), readers[write.slot].end());
    }
    owners[k] =
        is_inner && users.size() == 1 && sorts_records(plan.steps[*users.begin()]) ? *users.begin() : k;
    for (const SlotId slot : step.reads) readers[slot].insert(owners[k]);
    for (const Write& write : step.writes) {
      if (write.start == Write::Start::Copied) readers[write.from].insert(owners[k]);
    }
  }
  return owners;
}

}  // namespace

std::vector<std::optional<std::size_t>> number_kernels(const Plan& plan) {
  const std::vector<std::size_t> owners = owners_of(plan);
  std::vector<std::optional<std::size_t>> numbers(owners.size());
  for (std::size_t k = 0, next = 0; k < owners.size(); ++k) {
    if (!numbers[owners[k]] && !plan.steps[k].is<Wait>()) numbers[owners[k]] = next++;
    numbers[k] = numbers[owners[k]];
  }
  return numbers;
}

}  // namespace fusevec::plan
