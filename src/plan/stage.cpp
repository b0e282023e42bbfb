#include "plan/stage.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

namespace fusevec::plan {
namespace {

/// From which stage on a reader can have a term's value.
struct Availability {
  int same = 0;             ///< At the reader's own position.
  bool after_scan = false;  ///< In stage `same`, only once a look-back has ended.
  int anywhere = 0;
  /// For a single value: the kernel of the stage before `anywhere` that has it when it finishes.
  std::optional<Placement> finisher;
};

bool shares_pass(const Program& program, const std::vector<Mark>& marks, int reader, int operand, Role role) {
  return role == Role::Same && program[operand].domain != none &&
         program[operand].domain == program[reader].walked && !marks[reader].reads_own_base;
}

Availability of_inputs(const Program& program, const std::vector<Mark>& marks,
                       const std::vector<Availability>& available, int t) {
  Availability result;
  for_each_input(program, program[t], [&](int operand, Role role) {
    const Availability& input = available[operand];
    const bool shared = shares_pass(program, marks, t, operand, role);
    const int stage = shared ? input.same : input.anywhere;
    if (stage > result.same) result.after_scan = false;
    if (stage >= result.same) result.after_scan |= shared && input.after_scan;
    result.same = std::max(result.same, stage);

    const auto finisher = role == Role::Same ? input.finisher : std::nullopt;
    if (input.anywhere > result.anywhere) result.finisher = finisher;
    if (input.anywhere == result.anywhere && finisher != result.finisher) result.finisher.reset();
    result.anywhere = std::max(result.anywhere, input.anywhere);
  });
  return result;
}

std::vector<Placement> place_early(const Program& program, const std::vector<Mark>& marks) {
  std::vector<Placement> placements(program.size());
  std::vector<Availability> available(program.size());
  for (int t = 0; t < program.size(); ++t) {
    if (!marks[t].live) continue;
    const Term& term = program[t];
    const bool field = is_boundary_field(program, term);
    const Availability inputs = of_inputs(program, marks, available, t);
    Placement& placement = placements[t];
    if (field) {
      placement = placements[term.operands[0]];
    } else if (term.walked == none) {
      placement = inputs.finisher.value_or(Placement{inputs.anywhere, none});
    } else {
      placement = {inputs.same + (needs_look_back(term) && inputs.after_scan ? 1 : 0), term.walked};
    }

    const Kind producer = field ? program[term.operands[0]].kind() : term.kind();
    const int next = placement.stage + 1;
    if (!marks[t].once) {
      available[t] = inputs;
    } else if (term.domain == none) {
      available[t] = {next, false, next, placement};
    } else if (is_boundary(producer) && !has_epilogue(producer)) {
      available[t] = {next, false, next};
    } else {
      available[t] = {placement.stage, has_epilogue(producer) || inputs.after_scan, next};
    }
    if (term.domain != none) available[t].finisher.reset();
  }
  return placements;
}

bool is_movable(const Program& program, const std::vector<Mark>& marks, const Term& term) {
  if (term.kind() != Kind::Scan) return !is_boundary(term.kind()) && term.domain != none;
  return std::none_of(term.fields.begin(), term.fields.end(), [&](int field) {
    return field != none && marks[field].live && program[field].domain == none;
  });
}

/// The last stage in which a term may be computed, and in which a scan that it needs may run.
struct Deadline {
  int stage = std::numeric_limits<int>::max();
  int scan = std::numeric_limits<int>::max();
};

void sink(const Program& program, const std::vector<Mark>& marks, std::vector<Placement>& placements) {
  // For each domain, the stages that walk it, and whether a unit that cannot move keeps that kernel alive.
  std::vector<std::map<int, bool>> passes(program.domains.size());
  for (int t = 0; t < program.size(); ++t) {
    const Placement& placement = placements[t];
    if (!is_unit(program, marks, t) || program[t].walked == none || stands_alone(program[t].kind())) continue;
    passes[placement.domain][placement.stage] |= is_boundary(program[t].kind());
  }

  std::vector<Deadline> deadlines(program.size());
  for (int t = program.size() - 1; t >= 0; --t) {
    if (!marks[t].live) continue;
    const Term& term = program[t];
    Deadline own = deadlines[t];
    if (is_unit(program, marks, t)) {
      Placement& placement = placements[t];
      if (is_movable(program, marks, term)) {
        const std::map<int, bool>& stages = passes[placement.domain];
        const bool has_company = marks[t].root && term.kind() != Kind::Scan && stages.at(placement.stage);
        const int last = !marks[t].once ? Deadline{}.stage : term.kind() == Kind::Scan ? own.scan : own.stage;
        if (!has_company)
          placement.stage = std::prev(stages.upper_bound(std::max(last, placement.stage)))->first;
      }
      // A sort that runs just before its readers holds its result for the shortest time.
      if (stands_alone(term.kind()) && own.stage != Deadline{}.stage)
        placement.stage = std::max(placement.stage, own.stage - 1);
      // A single value is made as its kernel finishes, from arrays that earlier stages have completed.
      own.stage = std::min(own.stage, placement.stage);
      own.scan = std::min(own.scan, needs_look_back(term) ? placement.stage - 1 : placement.stage);
    }

    const bool field = is_boundary_field(program, term);
    for_each_input(program, term, [&](int operand, Role role) {
      const bool same_kernel =
          field || program[operand].domain == none || shares_pass(program, marks, t, operand, role);
      Deadline& deadline = deadlines[operand];
      deadline.stage = std::min(deadline.stage, same_kernel ? own.stage : own.stage - 1);
      deadline.scan = std::min(deadline.scan, same_kernel ? own.scan : own.stage - 1);
    });
  }
}

}  // namespace

std::vector<Placement> stage(const Program& program, const std::vector<Mark>& marks) {
  std::vector<Placement> placements = place_early(program, marks);
  sink(program, marks, placements);
  return placements;
}

}  // namespace fusevec::plan
