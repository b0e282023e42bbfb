#include "plan/stage.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

namespace fusevec::plan {
namespace {

/// A time in a plan, and what it is the end of.
struct Moment {
  int stage = 0;
  int phase = 0;  ///< One after the stage's look-back, or after its walk along `lines`.
  Delay after;    ///< What the stage waits for.
  TermId scan;    ///< What the phase waits for.
  TermId lines;

  bool operator<(const Moment& other) const {
    return std::tie(stage, phase) < std::tie(other.stage, other.phase);
  }
};

/// The totals of rows and of columns in `sum(x, axis(1), keepdims) + sum(x, axis(0))` are in two kernels.
Moment later(const Moment& a, const Moment& b) {
  if (a.stage != b.stage || a.phase == 0 || b.phase == 0 || a.lines == b.lines) return std::max(a, b);
  return {a.stage + 1, 0, {a.scan, EndReason::OtherLines}};
}

/// From when on a reader can have a term's value. In `inclusive_scan(x) * 2` the product can run in the
/// scan's kernel, one phase later. In `reverse(inclusive_scan(x))` it must wait for the whole array.
struct Availability {
  Moment at_own_position, anywhere;
  /// For a single value: the kernel that has it as it finishes, and so can go on to `sum(x) / n`.
  std::optional<Placement> finisher;
};

class Stager {
 public:
  Stager(const Program& program, const Marks& marks)
      : program_(program), marks_(marks), placements_(program.size()), available_(program.size()) {}

  Placements run() {
    for (const TermId t : program_.terms.keys()) {
      if (marks_[t].live) place_early(t);
    }
    find_walks();
    Table<TermId, Deadline> deadlines(program_.size());
    for (const TermId t : program_.terms.keys_backwards()) {
      if (marks_[t].live) place_late(t, deadlines);
    }
    return std::move(placements_);
  }

 private:
  static constexpr int never = std::numeric_limits<int>::max();

  /// The last stage in which a term may be computed, and in which a scan that it needs may run.
  struct Deadline {
    int stage = never, scan = never;
  };

  bool shares_walk(TermId reader, TermId operand, Role role) const {
    const DomainId domain = program_[operand].domain;
    return role == Role::Same && domain && domain == program_[reader].walked &&
           !marks_[reader].reads_own_base;
  }

  /// In `x - max(x, axis(-1), keepdims)` each line needs only its own maximum, which its kernel has.
  bool spreads_own_totals(const Term& term, TermId operand) const {
    const TermId lines = available_[operand].at_own_position.lines;
    if (!lines || !spreads(term) || operand != term.source()) return false;
    const Term& along = program_[lines];
    const TermId length = along.as<operands::Along>().length;
    return term.domain == along.walked && spread_length(program_, term) == length &&
           !is_down_columns(program_, along) && is_huge(program_[length]) == (term.kind() == Kind::Read);
  }

  TermId lines_of(TermId t) {
    const auto along = program_[t].as<operands::Along>();
    return first_along_.try_emplace({program_[t].walked, along.length, along.inner}, t).first->second;
  }

  /// A stored array only holds back readers that cannot share its walk, and each knows why it cannot.
  Moment stored_for(TermId reader, TermId operand, Role role) const {
    Moment moment = available_[operand].anywhere;
    if (moment.after.reason != EndReason::OtherPositions) return moment;
    if (role == Role::Stored) moment.after.reason = EndReason::NeededWhole;
    if (role == Role::Base) moment.after.reason = EndReason::ScatterBase;
    if (role == Role::Same && marks_[reader].reads_own_base) moment.after.reason = EndReason::Overwritten;
    return moment;
  }

  Availability of_inputs(TermId t) const {
    Availability result;
    for_each_input(program_, program_[t], [&](TermId operand, Role role) {
      const Availability& input = available_[operand];
      const Moment stored = stored_for(t, operand, role);
      const bool is_at_hand = shares_walk(t, operand, role) || spreads_own_totals(program_[t], operand);
      result.at_own_position = later(result.at_own_position, is_at_hand ? input.at_own_position : stored);

      // `sum(x) + sum(y)` has a finisher only if one kernel has both.
      const auto finisher = role == Role::Same ? input.finisher : std::nullopt;
      if (result.anywhere < stored) result.finisher = finisher;
      if (stored.stage == result.anywhere.stage && finisher != result.finisher) result.finisher.reset();
      result.anywhere = std::max(result.anywhere, stored);
    });
    return result;
  }

  Placement earliest(TermId t, const Availability& inputs) {
    const Term& term = program_[t];
    if (is_boundary_field(program_, term)) return placements_[term.source()];
    if (!term.walked)
      return inputs.finisher.value_or(Placement{inputs.anywhere.stage, none, inputs.anywhere.after});
    const Moment& ready = inputs.at_own_position;
    const Delay other_lines{ready.scan, EndReason::OtherLines};
    if (term.has(graph::Along)) {
      // Rows stay at hand for `sum(exp(x - max(x, axis(1), keepdims)), axis(1))`.
      // Columns are walked only once.
      const TermId lines = lines_of(t);
      const bool waits = ready.phase != 0 && (ready.lines != lines || is_down_columns(program_, term));
      return {ready.stage + (waits ? 1 : 0), term.walked, waits ? other_lines : ready.after, lines};
    }
    if (ready.lines) {
      // `mean(loss)` can add up each row's loss as that is found,
      // but `filter(loss, m)` needs a kernel of its own.
      const Term& along = program_[ready.lines];
      const bool joins = suits_lines(term, is_down_columns(program_, along)) &&
                         (term.kind() != Kind::Scatter || term.walked == along.walked);
      return joins ? Placement{ready.stage, along.walked, ready.after, ready.lines}
                   : Placement{ready.stage + 1, term.walked, other_lines};
    }
    // A kernel has one look-back, so `inclusive_scan(inclusive_scan(x))` takes two.
    if (needs_look_back(term) && ready.phase != 0)
      return {ready.stage + 1, term.walked, {ready.scan, EndReason::SecondLookBack}};
    if (totals_groups(term) && ready.phase != 0)
      return {ready.stage + 1, term.walked, {ready.scan, EndReason::GroupTotals}};
    return {ready.stage, term.walked, ready.after};
  }

  void place_early(TermId t) {
    const Term& term = program_[t];
    const Availability inputs = of_inputs(t);
    const Placement placement = placements_[t] = earliest(t, inputs);
    const Term& producer = is_boundary_field(program_, term) ? program_[term.source()] : term;
    const auto stored = [&](EndReason reason) { return Moment{placement.stage + 1, 0, {t, reason}}; };

    Availability& own = available_[t] = inputs;
    if (marks_[t].once() && !term.domain) {
      own = {stored(EndReason::Total), stored(EndReason::Total), placement};
    } else if (producer.has(graph::HasEpilogue) || producer.has(graph::Along)) {
      own = {{placement.stage, 1, placement.delay, t, placement.lines}, stored(EndReason::OtherPositions)};
    } else if (producer.has(graph::Boundary)) {
      own = {stored(EndReason::Moved), stored(EndReason::Moved)};
    } else if (marks_[t].once()) {
      own.anywhere = stored(EndReason::OtherPositions);
    }
    if (term.domain) own.finisher.reset();
  }

  void find_walks() {
    walks_.resize(program_.domains.size());
    for (const TermId t : program_.terms.keys()) {
      const Term& term = program_[t];
      if (!is_unit(program_, marks_, t) || !term.walked || term.has(graph::StandsAlone)) continue;
      walks_[placements_[t].domain][placements_[t].stage] |= term.has(graph::Boundary);
    }
  }

  /// Boundaries stay early, so their readers can. So does the scan of `repeat(x, counts)`, for its total.
  bool is_movable(const Term& term) const {
    if (term.kind() != Kind::Scan) return !term.has(graph::Boundary) && term.domain;
    return std::none_of(term.fields.begin(), term.fields.end(),
                        [&](TermId field) { return field && marks_[field].live && !program_[field].domain; });
  }

  int latest_stage(TermId t, const Deadline& deadline) const {
    const Term& term = program_[t];
    const Placement& placement = placements_[t];
    // `sort(x)` holds its result for the shortest time if it runs just before its readers. So does the table
    // of winners in each link of `v = scatter(v, i, records)`.
    const bool fills_table = term.kind() == Kind::Scatter && term.has(graph::FewWrites) &&
                             program_[term.as<operands::Scatter>().base].kind() == Kind::Undefined;
    if ((term.has(graph::StandsAlone) || fills_table) && deadline.stage != never)
      return std::max(placement.stage, deadline.stage - 1);
    if (!is_movable(term) || placement.domain != term.walked) return placement.stage;

    // In `evaluate(x + 1, sum(x), x / sum(x))`, `x + 1` costs no kernel where it is.
    const std::map<int, bool>& stages = walks_[placement.domain];
    if (marks_[t].root && term.kind() != Kind::Scan && stages.at(placement.stage)) return placement.stage;
    // In `inclusive_scan(x) / sum(x)` the scan joins the division, and is never stored.
    const int last = !marks_[t].once() ? never : term.kind() == Kind::Scan ? deadline.scan : deadline.stage;
    return std::prev(stages.upper_bound(std::max(last, placement.stage)))->first;
  }

  void place_late(TermId t, Table<TermId, Deadline>& deadlines) {
    const Term& term = program_[t];
    Deadline own = deadlines[t];
    if (is_unit(program_, marks_, t)) {
      Placement& placement = placements_[t];
      const int stage = latest_stage(t, own);
      if (std::exchange(placement.stage, stage) != stage) placement.lines = none;
      own = {std::min(own.stage, stage),
             std::min(own.scan,
                      needs_look_back(term) || totals_groups(term) || placement.lines ? stage - 1 : stage)};
    }
    for_each_input(program_, term, [&](TermId operand, Role role) {
      // A single value is made as its kernel finishes, from arrays that earlier stages have completed.
      const bool same_kernel =
          is_boundary_field(program_, term) || !program_[operand].domain || shares_walk(t, operand, role);
      Deadline& deadline = deadlines[operand];
      deadline.stage = std::min(deadline.stage, same_kernel ? own.stage : own.stage - 1);
      deadline.scan = std::min(deadline.scan, same_kernel ? own.scan : own.stage - 1);
    });
  }

  const Program& program_;
  const Marks& marks_;
  Placements placements_;
  Table<TermId, Availability> available_;
  /// For each domain, the stages that walk it, and whether a boundary keeps that kernel alive.
  Table<DomainId, std::map<int, bool>> walks_;
  std::map<std::tuple<DomainId, TermId, TermId>, TermId> first_along_;  // by domain, length and inner
};

}  // namespace

Placements stage(const Program& program, const Marks& marks) { return Stager(program, marks).run(); }

}  // namespace fusevec::plan
