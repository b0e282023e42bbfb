#include "plan/kernel.hpp"

#include <algorithm>

namespace fusevec::plan {

bool Kernel::has(Code wanted) const {
  return std::any_of(code.begin(), code.end(), [&](const Instruction& each) { return each.code == wanted; });
}

bool Kernel::has(Op wanted) const {
  return std::any_of(code.begin(), code.end(), [&](const Instruction& each) {
    return each.code == Code::Operation && static_cast<Op>(each.number) == wanted;
  });
}

bool Kernel::has_harmless_operators() const {
  return total.faults.empty() && state.faults.empty() &&
         std::none_of(code.begin(), code.end(), [](const Instruction& each) {
           return !each.is_value() && (each.dependence & OnOperands) != 0;
         });
}

bool Kernel::has_combining_scatter() const {
  return std::any_of(scatters.begin(), scatters.end(), [](const Scatter& each) { return each.combines(); });
}

std::vector<int> Kernel::element_results() const {
  std::vector<int> results;
  append_values(results, faults);
  for (const Store& store : stores) results.push_back(store.value);
  for (const Scatter& scatter : scatters)
    results.insert(results.end(), {scatter.index, scatter.value, scatter.mask});
  for (const Monoid::Field& field : total.fields) results.push_back(field.item);
  return results;
}

std::vector<int> Kernel::early_results() const {
  std::vector<int> results;
  append_values(results, early_faults);
  for (const Monoid::Field& field : state.fields) results.push_back(field.item);
  for (const Filter& filter : filters) {
    results.push_back(filter.mask);
    for (const Store& store : filter.stores) results.push_back(store.value);
  }
  return results;
}

int Kernel::bytes_of(const Monoid& monoid) const {
  int bytes = 0, widest = 1;
  for (const Monoid::Field& field : monoid.fields) {
    bytes += graph::size_of(code[field.item].type);
    widest = std::max(widest, graph::size_of(code[field.item].type));
  }
  return (bytes + widest - 1) / widest * widest;
}

std::vector<int> needed_by(const Kernel& kernel, std::vector<int> results, const std::vector<bool>& given) {
  std::vector<bool> seen = given;
  seen.resize(kernel.code.size());
  std::vector<int> needed;
  while (!results.empty()) {
    const int value = results.back();
    results.pop_back();
    if (seen[value]) continue;
    seen[value] = true;
    needed.push_back(value);
    results.insert(results.end(), kernel[value].operands.begin(), kernel[value].operands.end());
  }
  std::sort(needed.begin(), needed.end());
  return needed;
}

void append_values(std::vector<int>& values, const std::vector<Fault>& faults) {
  for (const Fault& fault : faults) values.insert(values.end(), {fault.code, fault.value});
}

}  // namespace fusevec::plan
