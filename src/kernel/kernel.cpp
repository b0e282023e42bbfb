#include "kernel/kernel.hpp"

#include <algorithm>
#include <bit>

namespace fusevec::kernel {

bool Kernel::has(Code wanted) const {
  return std::any_of(code.begin(), code.end(), [&](const Instruction& each) { return each.code == wanted; });
}

bool Kernel::has(Op wanted) const {
  return std::any_of(code.begin(), code.end(), [&](const Instruction& each) { return each.is(wanted); });
}

bool Kernel::has_harmless_operators() const {
  const auto is_statement = [](const Instruction& each) {
    return !each.is_value() && each.depends(OnOperands);
  };
  const auto can_fault = [](const Fold& fold) { return !fold.monoid.faults.empty(); };
  if (lines() != nullptr && std::any_of(lines()->folds.begin(), lines()->folds.end(), can_fault))
    return false;
  return total().faults.empty() && state().faults.empty() &&
         std::none_of(code.begin(), code.end(), is_statement);
}

bool Kernel::has_combining_scatter() const {
  return std::any_of(main.scatters.begin(), main.scatters.end(),
                     [](const Scatter& each) { return each.combines(); });
}

bool Kernel::inserts() const { return std::ranges::any_of(main.scatters, &Scatter::inserts); }

bool Kernel::takes_turns() const { return std::ranges::any_of(main.scatters, &Scatter::takes_turns); }

bool Kernel::needs_few_passes() const {
  const auto needs_more = [](const Instruction& each) {
    const bool is_repeated = (each.dependence & ~(OnTotals | OnTime)) != 0 || !each.loops.empty();
    const bool is_real = graph::is_float(each.type) || graph::is_complex(each.type);
    return each.code == Code::Call || each.is(Op::PhiloxLow) || each.is(Op::PhiloxHigh) ||
           (each.code == Code::Operation && is_repeated && is_real);
  };
  return !is_large() && std::none_of(code.begin(), code.end(), needs_more);
}

std::vector<std::vector<std::size_t>> Kernel::tallies() const {
  std::vector<std::vector<std::size_t>> families;
  std::map<std::tuple<ValueId, ValueId, DomainId>, std::size_t> numbers;
  for (std::size_t k = 0; k < main.scatters.size(); ++k) {
    const Scatter& scatter = main.scatters[k];
    if (!scatter.takes_turns) continue;
    const auto [found, added] =
        numbers.try_emplace({scatter.index, scatter.mask, scatter.domain}, families.size());
    if (added) families.emplace_back();
    families[found->second].push_back(k);
  }
  return families;
}

namespace {

std::vector<ValueId> results_of(const Phase& phase) {
  std::vector<ValueId> results;
  append_values(results, phase.faults);
  for (const Store& store : phase.stores) results.push_back(store.value);
  for (const Scatter& scatter : phase.scatters)
    results.insert(results.end(), {scatter.index, scatter.value, scatter.mask});
  for (const Monoid::Field& field : phase.monoid.fields) results.push_back(field.item);
  for (const Filter& filter : phase.filters) {
    results.push_back(filter.mask);
    for (const Store& store : filter.stores) results.push_back(store.value);
  }
  return results;
}

}  // namespace

std::vector<ValueId> Kernel::element_results() const { return results_of(main); }

std::vector<ValueId> Kernel::early_results() const {
  std::vector<ValueId> results = results_of(early);
  if (const auto* runs = std::get_if<Runs>(&walk)) {
    for (const Store& key : runs->keys) results.push_back(key.value);
  }
  return results;
}

std::vector<ValueId> Kernel::repeated_results() const {
  Kernel sinks{.length = length, .early = early, .main = main, .walk = walk, .searches = searches};
  std::vector<ValueId> results;
  for_each_consumed(sinks, [&](ValueId value) { results.push_back(value); });
  return results;
}

std::vector<FaultValue> Kernel::input_faults() const {
  if (const auto* segments = std::get_if<Segments>(&walk)) {
    return segments->fault ? std::vector{segments->fault} : std::vector<FaultValue>{};
  }
  return looks_back() ? early.faults : main.faults;
}

int Kernel::row_bytes(const std::vector<std::size_t>& family) const {
  int bytes = 0;
  for (const std::size_t k : family) {
    const int own = graph::size_of(main.scatters[k].bin_type);
    bytes = (bytes + own - 1) / own * own + own;
  }
  return bytes <= 64 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(bytes))) : (bytes + 63) / 64 * 64;
}

int Kernel::bytes_of(const Monoid& monoid) const {
  int bytes = 0, widest = 1;
  for (const Monoid::Field& field : monoid.fields) {
    bytes += graph::size_of(code[field.item].type);
    widest = std::max(widest, graph::size_of(code[field.item].type));
  }
  return (bytes + widest - 1) / widest * widest;
}

std::vector<ValueId> needed_by(const Kernel& kernel, std::vector<ValueId> results, const ValueSet& given) {
  ValueSet seen = given;
  seen.resize(kernel.code.size());
  std::vector<ValueId> needed;
  while (!results.empty()) {
    const ValueId value = results.back();
    results.pop_back();
    if (seen[value]) continue;
    seen[value] = true;
    needed.push_back(value);
    results.insert(results.end(), kernel[value].operands.begin(), kernel[value].operands.end());
  }
  std::sort(needed.begin(), needed.end());
  return needed;
}

void append_values(std::vector<ValueId>& values, const std::vector<FaultValue>& faults) {
  for (const FaultValue& fault : faults) values.insert(values.end(), {fault.code, fault.value});
}

}  // namespace fusevec::kernel
