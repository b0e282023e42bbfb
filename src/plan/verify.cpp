#include "plan/verify.hpp"

#include <algorithm>

#include "kernel/verify.hpp"
#include "support/internal_error.hpp"

namespace fusevec::plan {
namespace {

using support::require;

}  // namespace

void verify(const Program& program) {
  for (const TermId t : program.terms.keys()) {
    const Term& term = program[t];
    require(term.kind() != Kind::Element && term.has(graph::Leaf) == term.operands.empty(),
            "{} has the wrong operands for its kind", t);
    for (const TermId operand : term.operands)
      require(operand && operand < t, "{} comes before its operand {}", t, operand);
    for (const DomainId domain : {term.domain, term.walked}) {
      require(!domain || (program.domains.has(domain) && program.domains[domain].length < t),
              "{} comes before its length", t);
    }
  }
  for (const Program::Root& root : program.roots)
    require(program.terms.has(root.term) && program[root.term].open == 0, "the result {} is not closed",
            root.term);
}

void verify(const Program& program, const Uses& uses) {
  for (const TermId t : program.terms.keys()) {
    require(!(uses[t].root && uses[t].discardable), "the result {} may be discarded", t);
    if (!uses[t].live) continue;
    for_each_input(program, program[t], [&](TermId input, Role) {
      require(uses[input].live, "{} reads {}, which is not live", t, input);
    });
  }
}

void verify(const Program& program, const Overwrites& overwrites) {
  for (const auto& [scatter, first] : overwrites) {
    require(aims_in_place(program, program[scatter]), "{} overwrites nothing", scatter);
    const auto named = program[scatter].as<operands::Scatter>();
    for (const TermId operand : first)
      require(graph::is_any(operand, {named.index, named.value, named.mask}), "{} is not written by {}",
              operand, scatter);
  }
}

void verify(const Program& program, const Marks& marks) {
  for (const TermId t : program.terms.keys()) {
    const Term& term = program[t];
    const bool needs_kernel =
        term.has(graph::Boundary) || (marks[t].in_memory && term.kind() != Kind::Buffer);
    require(!marks[t].live || !needs_kernel || marks[t].once(), "{} must be computed once", t);
    require(!marks[t].once() || (marks[t].live && term.open == 0), "{} has no value to store", t);
  }
}

void verify(const Program& program, const Marks& marks, const Placements& placements) {
  // The latest stage of a unit that each term needs, and of one that it needs complete.
  struct Needs {
    int any = -1, complete = -1;
  };
  Table<TermId, Needs> needs(program.size());
  for (const TermId t : program.terms.keys()) {
    if (!marks[t].live) continue;
    Needs& own = needs[t];
    for_each_input(program, program[t], [&](TermId input, Role role) {
      own.any = std::max(own.any, needs[input].any);
      const bool shares_walk =
          role == Role::Same ? program[input].domain || !program[t].walked : spreads(program[t]);
      own.complete = std::max(own.complete, shares_walk ? needs[input].complete : needs[input].any);
    });
    if (!is_unit(program, marks, t)) continue;
    const int stage = placements[t].stage;
    require(own.any <= stage && own.complete < stage, "{} is placed before one of its inputs is there", t);
    const bool moves_elements = program[t].domain && program[t].has(graph::Boundary);
    if (marks[t].once()) own = {stage, moves_elements ? stage : -1};
  }
}

void verify(const Program& program, const Marks& marks, const Groups& groups) {
  for (const TermId t : program.terms.keys())
    require(!is_unit(program, marks, t) || groups.of[t], "{} is in no group", t);
  for (const GroupId g : groups.all.keys()) {
    const Group& own = groups.all[g];
    for (const TermId unit : own.units) {
      require(!program[unit].walked || program[unit].walked == own.domain || own.lines,
              "{} walks another domain than {}", unit, g);
      require(!program[unit].has(graph::StandsAlone) || own.units.size() == 1, "{} must have {} to itself",
              unit, g);
    }
  }
}

void verify(const Program& program, const Storage& storage) {
  for (const TermId t : program.terms.keys()) {
    for (const SlotId slot : {storage.homes[t].value, storage.homes[t].input}) {
      require(!slot || (storage.slots[slot].type == program[t].type() &&
                        storage.slots[slot].domain == program[t].domain),
              "{} does not fit {}", t, slot);
    }
  }
  for (const Plan::Output& output : storage.outputs)
    require(storage.slots.has(output.slot), "a result has no slot");
}

void verify(const Step& step) {
  if (step.kernel() != nullptr) kernel::verify(*step.kernel());
  for (const Write& write : step.writes) {
    require(std::find(step.reads.begin(), step.reads.end(), write.slot) == step.reads.end(),
            "one step reads and writes {}", write.slot);
  }
}

void verify(const Plan& plan) {
  Table<SlotId, bool> holds;
  for (const Slot& slot : plan.slots) holds.add(slot.input != none);
  for (const Step& step : plan.steps) {
    for (const SlotId slot : step.reads) require(holds[slot], "{} is read when it holds nothing", slot);
    for (const Write& write : step.writes) {
      require(!write.from || holds[write.from], "{} starts from {}, which holds nothing", write.slot,
              write.from);
      if (write.start != Write::Start::TakenOver) continue;
      require(!plan.slots[write.from].input || plan.slots[write.from].donated, "the input {} is overwritten",
              write.from);
      holds[write.from] = false;
    }
    for (const Write& write : step.writes) holds[write.slot] = true;
    for (const SlotId slot : step.releases) holds[slot] = false;
  }
  for (const Plan::Output& output : plan.outputs)
    require(holds[output.slot], "the result {} is never written, or is lost", output.slot);
}

}  // namespace fusevec::plan
