#include "plan/find_uses.hpp"

#include <algorithm>

namespace fusevec::plan {
namespace {

void note_reader(const Program& program, const Term& reader, TermId operand, Role role, Use& use) {
  ++use.readers;
  use.is_key |= reader.kind() == Kind::Afresh;
  use.by_array |= reader.walked || reader.open != 0;
  use.in_memory |= role == Role::Stored || (role == Role::Base && !is_blank(program, program[operand]));
  // `reduce_segments` takes each item once, and `x[3]` takes only one.
  if (role != Role::Elsewhere || reader.has(graph::Boundary) || reader.is_single()) return;
  ++use.other_positions;
  use.often |= reader.kind() != Kind::Neighbour && reader.has(graph::Often);
  if (reader.kind() != Kind::Read) return;
  // The loop of `contains(k % 10, x)` takes about one step.
  use.in_loop |= reader.open != 0 && !reader.has(graph::AtMostOnce);
  if (reader.open != 0 || reader.has(graph::AtMostOnce)) return;
  use.gathered = true;
  ++use.other_positions;
}

/// The host reads a length from memory for `sort(filter(x, m))`, and where the bound on it is no guide.
void expose_lengths(const Program& program, const Term& term, Uses& uses) {
  const auto expose = [&](DomainId domain) {
    Use& use = uses[program.domains[domain].length];
    use.live = use.in_memory = true;
    use.discardable = false;
  };
  const bool exactly = term.has(graph::NeedsLength);
  if (exactly && program.domains[term.walked].length_kind != LengthKind::Host) expose(term.walked);
  for (const DomainId domain : {exactly ? none : term.walked, term.domain}) {
    const DomainId bounding = domain ? bounding_domain(program.domains, domain) : none;
    if (bounding && !can_allocate_by_bound(program.domains[bounding].length_kind)) expose(bounding);
  }
}

/// The nearest terms with loops that are needed wherever `term` is.
std::vector<TermId> needed_with(const Program& program, TermId term) {
  constexpr std::size_t most = 32;
  std::vector<TermId> needed{term};
  for (std::size_t k = 0; k < std::min(needed.size(), most); ++k) {
    const Term& own = program[needed[k]];
    for (const TermId& operand : own.operands) {
      if (program[operand].runs_loop && role_of(program, own, operand) == Role::Same &&
          !may_discard(own, operand) && needed.size() < most && std::ranges::count(needed, operand) == 0)
        needed.push_back(operand);
    }
  }
  return needed;
}

/// `where(m, f(y), y)` needs `y` in any case, so a chain of these need not copy its loops for each mask.
void keep_common_to_branches(const Program& program, const Term& select, Uses& uses) {
  const TermId chosen = select.as<operands::Select>().chosen,
               otherwise = select.as<operands::Select>().otherwise;
  if (!program[chosen].runs_loop || !program[otherwise].runs_loop) return;
  const std::vector<TermId> first = needed_with(program, chosen);
  for (const TermId term : needed_with(program, otherwise)) {
    if (std::ranges::count(first, term) == 0) continue;
    uses[term].live = true;
    uses[term].discardable = false;
  }
}

}  // namespace

Uses find_uses(const Program& program) {
  Uses uses(program.size());
  for (const Program::Root& root : program.roots) {
    for (const TermId term : {root.term, root.length}) {
      if (term) uses[term] = {.live = true, .root = true};
    }
  }

  for (const TermId t : program.terms.keys_backwards()) {
    if (!uses[t].live) continue;
    const Term& term = program[t];
    // In `where(m, sum(x[i]), 0)` the sum is computed in any case.
    const bool passes_on = !term.has(graph::Boundary);
    const bool down_columns =
        passes_on ? uses[t].feeds_columns : term.has(graph::Along) && is_down_columns(program, term);
    const auto note = [&](TermId operand, Role role, bool discards, bool again) {
      Use& use = uses[operand];
      use.discardable = discards && (use.discardable || !use.live);
      use.feeds_loop |= term.kind() == Kind::Loop || (uses[t].feeds_loop && passes_on);
      use.feeds_columns |= role == Role::Same && down_columns;
      // As the errors of a regression are, in `sum(x * errors, axis(0))`.
      use.often |= role == Role::Elsewhere && down_columns && spreads(term);
      use.live = true;
      if (!again) note_reader(program, term, operand, role, use);
    };
    // Only the first two operands are searched for repeats, which keeps a wide loop linear.
    std::span<const TermId> earlier(term.operands.data(), 0);
    const auto is_repeat = [&](TermId operand) {
      return std::find(earlier.begin(), earlier.end(), operand) != earlier.end();
    };
    for (const TermId& operand : term.operands) {
      const Role role = role_of(program, term, operand);
      const bool discards = (uses[t].discardable && passes_on) || may_discard(term, operand);
      note(operand, role, role == Role::Same && discards, role == Role::Same && is_repeat(operand));
      earlier = {earlier.data(), std::min<std::size_t>(earlier.size() + 1, 2)};
    }
    if (const TermId length = term.walked ? program.domains[term.walked].length : none)
      note(length, Role::Same, false, is_repeat(length));
    expose_lengths(program, term, uses);
    if (term.is(Op::Select) && !uses[t].discardable) keep_common_to_branches(program, term, uses);
  }
  return uses;
}

}  // namespace fusevec::plan
