#include "plan/plan.hpp"

#include <algorithm>

#include "plan/lower.hpp"
#include "plan/memory.hpp"
#include "plan/names.hpp"
#include "plan/simplify.hpp"

namespace fusevec::plan {
namespace {

std::vector<int> group_of_terms(const Program& program, const std::vector<Group>& groups) {
  std::vector<int> group_of(program.size(), none);
  for (int number = 0; number < static_cast<int>(groups.size()); ++number) {
    for (const int unit : groups[number].units) {
      group_of[unit] = number;
      for (const int field : program[unit].fields) {
        if (field != none) group_of[field] = number;
      }
    }
  }
  return group_of;
}

/// The domains whose lengths the host must know before it can queue the step.
std::vector<int> awaited_by(const Step& step, const Plan& plan) {
  std::vector<int> domains;
  const auto await = [&](int domain, Extent from) {
    if (plan.domains[domain].extent >= from) domains.push_back(domain);
  };
  if (step.action != Step::Action::Launch) {
    await(step.domain, Extent::Bounded);
    return domains;
  }
  for (const int walked : {step.domain, plan.kernels[step.kernel].segments.domain}) {
    if (walked != none) await(bounding_domain(plan.domains, walked), Extent::Unbounded);
  }
  for (const Step::Write& write : step.writes) {
    const int domain = plan.slots[write.slot].domain;
    if (domain != none) await(bounding_domain(plan.domains, domain), Extent::Loose);
  }
  return domains;
}

/// Puts the steps, lowered last to first, in order, and keeps only the first wait for each length.
void put_in_order(Plan& plan) {
  std::reverse(plan.steps.begin(), plan.steps.end());
  std::vector<bool> awaited(plan.domains.size());
  std::vector<Step> steps;
  for (Step& step : plan.steps) {
    const bool waits = step.action == Step::Action::Wait;
    if (!waits || !awaited[step.domain]) steps.push_back(step);
    if (waits) awaited[step.domain] = true;
  }
  plan.steps = std::move(steps);
}

}  // namespace

Plan make_plan(const graph::Signature& signature, const Target& target, bool fuse) {
  const Program program = simplify(signature, fuse);
  const std::vector<Mark> marks = mark(program, fuse);
  const std::vector<Group> groups = group(program, marks, stage(program, marks), fuse);

  Plan plan{.domains = program.domains, .functions = program.functions, .target = target, .fused = fuse};
  Slots slots(program, plan.slots);
  for (const Program::Root& root : program.roots) {
    const Plan::Output output{slots.of(root.term), root.length == none ? none : slots.of(root.length)};
    plan.slots[output.slot].output = true;
    if (output.length != none) plan.slots[output.length].output = true;
    plan.outputs.push_back(output);
  }

  const std::vector<int> group_of = group_of_terms(program, groups);
  for (int number = static_cast<int>(groups.size()) - 1; number >= 0; --number) {
    Step step = lower({program, marks, group_of, slots}, groups[number], number, plan);
    if (step.writes.empty()) continue;
    const std::vector<int> awaited = awaited_by(step, plan);
    plan.steps.push_back(std::move(step));
    for (const int domain : awaited) {
      plan.steps.push_back({Step::Action::Wait, none, domain, {slots.of(plan.domains[domain].length)}});
    }
  }
  put_in_order(plan);

  std::vector<int> replaces;
  replaces.reserve(program.roots.size());
  for (const Program::Root& root : program.roots) {
    replaces.push_back(root.destination == none ? none : slots.asked_input(root.destination));
  }
  plan_memory(plan, replaces);
  name_slots_and_steps(program, slots, plan);
  return plan;
}

}  // namespace fusevec::plan
