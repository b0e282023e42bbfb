#include "plan/assign_slots.hpp"

#include <utility>

namespace fusevec::plan {
namespace {

class Assigner {
 public:
  Assigner(const Program& program, const Marks& marks, const Groups& groups)
      : program_(program), marks_(marks), groups_(groups), seen_in_(program.size()) {
    storage_.homes.resize(program.size());
    storage_.waits.resize(groups.all.size());
  }

  Storage run() {
    for (const Program::Root& root : program_.roots) {
      const Plan::Output output{stored(root.term), root.length ? stored(root.length) : none};
      for (const SlotId slot : {output.slot, output.length}) {
        if (slot) storage_.slots[slot].output = true;
      }
      storage_.outputs.push_back(output);
    }
    // What a group must store is known once all later ones have said what they read.
    for (const GroupId g : groups_.all.keys_backwards()) {
      visit_group(g);
      find_waits(g);
    }
    for (std::size_t k = 0; k < program_.roots.size(); ++k) {
      if (const TermId replaced = program_.roots[k].destination)
        storage_.outputs[k].replaces = storage_.homes[replaced].input;
    }
    drop_repeated_waits();
    return std::move(storage_);
  }

 private:
  SlotId add(Type type, DomainId domain) { return storage_.slots.add({type, domain}); }

  SlotId input(TermId t) {
    const Term& buffer = program_[t];
    SlotId& slot = storage_.homes[t].input;
    if (!slot)
      slot = storage_.slots.add({buffer.type(), buffer.domain, buffer.origin, buffer.number,
                                 buffer.has(graph::Aligned), buffer.donated});
    return slot;
  }

  SlotId stored(TermId t) {
    const Term& term = program_[t];
    if (term.kind() == Kind::Buffer && !term.domain) return input(t);
    SlotId& slot = storage_.homes[t].value;
    if (!slot) slot = add(term.type(), term.domain);
    return slot;
  }

  SlotId in_memory(TermId t) { return program_[t].kind() == Kind::Buffer ? input(t) : stored(t); }

  void load(TermId t) {
    stored(t);
    // Unfused, `where(i < n, x[i], 0)` stores `x[i]`, whose faults only the `where` can discard.
    Home& home = storage_.homes[t];
    if (home.fault_code || !program_[t].faulty || !(marks_[t].discardable || marks_[t].feeds_loop)) return;
    home.fault_code = add(Type::U64, program_[t].domain);
    home.fault_value = add(Type::I64, program_[t].domain);
  }

  void give_results(TermId unit) {
    const Term& term = program_[unit];
    for (std::size_t k = 0; k < term.header.fields; ++k) {
      const Type type = program_[term.operands[k]].type();
      storage_.homes[unit].sorted.push_back(
          {program_[term.operands[k]].domain ? in_memory(term.operands[k]) : none,
           term.field(k) ? stored(term.field(k)) : add(type, term.walked),
           term.kind() == Kind::MergeSort ? add(type, term.walked) : none});
    }
  }

  void visit_group(GroupId g) {
    const Group& group = groups_.all[g];
    std::vector<TermId> pending;
    if (group.domain && !graph::is_any(program_[group.units.front()].kind(), {Kind::RadixSort, Kind::Matmul}))
      pending.push_back(program_.domains[group.domain].length);
    for (const TermId unit : group.units) {
      const Term& term = program_[unit];
      if (term.has(graph::StandsAlone)) give_results(unit);
      if (term.kind() == Kind::Scatter || term.kind() == Kind::Compact) stored(unit);
      pending.push_back(unit);
    }
    while (!pending.empty()) {
      const TermId t = pending.back();
      pending.pop_back();
      if (std::exchange(seen_in_[t], g) != g) visit(t, g, pending);
    }
  }

  void visit(TermId t, GroupId g, std::vector<TermId>& pending) {
    const Term& term = program_[t];
    if (is_stored(program_, marks_, groups_, t, g)) return load(t);
    if (term.kind() == Kind::Buffer) input(t);
    for (const TermId& operand : term.operands) {
      const Role role = role_of(program_, term, operand);
      if (role == Role::Stored || role == Role::Base) {
        if (role == Role::Stored || !is_blank(program_, program_[operand])) in_memory(operand);
      } else if (term.kind() != Kind::Merge || &operand != &term.as<operands::Merge>().second_length) {
        pending.push_back(operand);
      }
    }
  }

  /// The slots that a unit stores, in the order in which `lower` has it do so.
  std::vector<SlotId> written_by(TermId unit) const {
    std::vector<SlotId> slots{storage_.homes[unit].value};
    for (const Sorted& field : storage_.homes[unit].sorted) slots.push_back(field.result);
    for (const TermId field : program_[unit].fields)
      slots.push_back(field ? storage_.homes[field].value : none);
    std::erase(slots, SlotId{});
    return slots;
  }

  void find_waits(GroupId g) {
    const Group& group = groups_.all[g];
    std::vector<SlotId> written;
    DomainId items;
    for (const TermId unit : group.units) {
      for (const SlotId slot : written_by(unit)) written.push_back(slot);
      if (program_[unit].kind() == Kind::ReduceSegments) items = program_[program_[unit].source()].domain;
    }
    if (written.empty()) return;

    std::vector<Awaited>& waits = storage_.waits[g];
    const auto await = [&](DomainId domain, WaitReason reason) {
      waits.insert(waits.begin(), {domain, {stored(program_.domains[domain].length), reason}});
    };
    if (program_[group.units.front()].has(graph::NeedsLength)) {
      if (program_.domains[group.domain].length_kind != LengthKind::Host)
        await(group.domain, WaitReason::ToSort);
      return;
    }
    const auto await_unless = [&](bool (*suffices)(LengthKind), DomainId domain, WaitReason reason) {
      const DomainId bounding = domain ? bounding_domain(program_.domains, domain) : none;
      if (bounding && !suffices(program_.domains[bounding].length_kind)) await(bounding, reason);
    };
    // `repeat(x, counts)` has no bound on its length. An earlier evaluation's filter may have a loose one.
    for (const DomainId walked : {group.domain, items})
      await_unless(graph::can_launch_by_bound, walked, WaitReason::ToLaunch);
    for (const SlotId slot : written)
      await_unless(graph::can_allocate_by_bound, storage_.slots[slot].domain, WaitReason::ToAllocate);
  }

  void drop_repeated_waits() {
    Table<DomainId, bool> known(program_.domains.size());
    for (const GroupId g : groups_.all.keys()) {
      std::vector<Awaited> first_waits;
      for (const Awaited& each : storage_.waits[g]) {
        if (!known[each.domain]) first_waits.push_back(each);
        known[each.domain] = true;
      }
      storage_.waits[g] = std::move(first_waits);
    }
  }

  const Program& program_;
  const Marks& marks_;
  const Groups& groups_;
  Table<TermId, GroupId> seen_in_;
  Storage storage_;
};

}  // namespace

bool is_stored(const Program& program, const Marks& marks, const Groups& groups, TermId term,
               GroupId reader) {
  if (!groups.of[term] || groups.of[term] >= reader) return false;
  // In `evaluate(a * b, a * b / sum(a))`, reading the first result back beats computing it again.
  const Term& own = program[term];
  return marks[term].once() || (own.domain && !own.has(graph::Leaf) && own.kind() != Kind::Broadcast);
}

Storage assign_slots(const Program& program, const Marks& marks, const Groups& groups) {
  return Assigner(program, marks, groups).run();
}

}  // namespace fusevec::plan
