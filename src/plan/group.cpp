#include "plan/group.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_set>
#include <utility>

namespace fusevec::plan {
namespace {

struct Size {
  int operations = 0;
  int parameters = 0;
  int state_bytes = 0;  ///< What reductions and look-backs hold for each element or thread.
  int filters = 0;      ///< By different masks.
  int counts = 0;
  int scatters = 0;

  Size operator+(const Size& other) const {
    return {operations + other.operations, parameters + other.parameters, state_bytes + other.state_bytes,
            filters + other.filters,       counts + other.counts,         scatters + other.scatters};
  }
  // 480 parameters stay within the 4,096 bytes that every driver takes. Past a few filters or scatters, as in
  // `filter(x, k == j)` for twenty `j`, each slows down the others and the compiler.
  bool fits(int stretch) const {
    return operations <= 1024 * stretch && parameters <= 480 * stretch && state_bytes <= 256 &&
           filters <= 8 && counts <= 32 && scatters <= 12;
  }
};

class Cutter {
 public:
  Cutter(const Program& program, const Marks& marks, const Placements& placements, bool fuse)
      : program_(program), marks_(marks), placements_(placements), fuse_(fuse), counted_(program.size()) {}

  void add(std::vector<TermId> units, DomainId domain) {
    // What walks the same lines comes together, after all that walks none, which never depends on it.
    // Nothing in their stage depends on the totals of groups either.
    const auto rank = [&](TermId unit) {
      return std::pair(totals_groups(program_[unit]), placements_[unit].lines);
    };
    std::stable_sort(units.begin(), units.end(), [&](TermId a, TermId b) { return rank(a) < rank(b); });
    open(domain);
    for (const TermId unit : units) {
      // The fields of `fold` with a tuple are units of their own, which must not each run the loop.
      const bool shares_loop =
          program_[unit].kind() == Kind::Field && counted_[program_[unit].source()].group == current_;
      const Addition addition = measure(unit);
      const std::optional<EndReason> refusal =
          groups_[current_].units.empty() || shares_loop ? std::nullopt : refuses(unit, addition);
      if (refusal) {
        groups_[current_].ends.reason = *refusal;
        open(domain);
      }
      size_ = size_ + (refusal ? measure(unit) : addition).size;
      if (program_[unit].walked) {
        groups_[current_].domain = domain_walked_by(unit);
        groups_[current_].lines = lines_walked_by(unit);
      }
      groups_[current_].units.push_back(unit);
      if (needs_look_back(program_[unit])) looks_back_ = unit;
    }
  }

  Table<GroupId, Group> take() { return std::move(groups_); }

 private:
  struct Addition {
    Size size;
    bool reuses_guarded_loop = false;
  };
  /// The latest group that has a term, and the unit that brought it there.
  struct Counted {
    GroupId group;
    TermId unit;
  };

  void open(DomainId domain) {
    current_ = groups_.add({.domain = domain});
    size_ = {};
    looks_back_ = none;
  }

  std::pair<TermId, TermId> segments_of(TermId unit) const {
    if (program_[unit].kind() != Kind::ReduceSegments) return {};
    const auto reduction = program_[unit].as<operands::Reduction>();
    return {reduction.offsets, reduction.item_count};
  }

  /// Cut off from its reduction, the `+ 1` of `sum(x, axis(1)) + 1` is a plain map over the stored totals.
  TermId lines_walked_by(TermId unit) const {
    const TermId lines = placements_[unit].lines;
    return program_[unit].has(graph::Along) || groups_[current_].lines == lines ? lines : none;
  }
  DomainId domain_walked_by(TermId unit) const {
    return lines_walked_by(unit) ? placements_[unit].domain : program_[unit].walked;
  }

  /// `sum(x, axis(1))` joins the kernel of `x + 1`, but not that of `sum(x, axis(0))` or of
  /// `inclusive_scan(flat)`.
  bool can_walk(TermId lines) const {
    const Group& group = groups_[current_];
    if (group.lines || !lines) return group.lines == lines;
    const bool columns = is_down_columns(program_, program_[lines]);
    return std::all_of(group.units.begin(), group.units.end(),
                       [&](TermId unit) { return suits_lines(program_[unit], columns); });
  }

  std::optional<EndReason> refuses(TermId unit, const Addition& addition) const {
    // `reduce_segments(x, a)` and `reduce_segments(x, b)` would look back along two paths.
    if (looks_back_ && needs_look_back(program_[unit]) && segments_of(unit) != segments_of(looks_back_))
      return EndReason::OtherSegments;
    if (looks_back_ && totals_groups(program_[unit])) return EndReason::GroupTotals;
    if (program_[unit].walked && !can_walk(lines_walked_by(unit))) return EndReason::OtherLines;
    if (program_[unit].walked && domain_walked_by(unit) != groups_[current_].domain)
      return EndReason::OtherLength;
    if (!fuse_ && program_[unit].walked) return EndReason::Unfused;
    // The loop of `where(m, f(x), 0)` is never stored, so each kernel after a cut would run it again.
    if (!(size_ + addition.size).fits(addition.reuses_guarded_loop ? 8 : 1)) return EndReason::Full;
    return std::nullopt;
  }

  Size size_of_sink(const Term& unit) {
    Size size{.operations = 1,
              .parameters = 1,
              .counts = unit.kind() == Kind::Count,
              .scatters = unit.kind() == Kind::Scatter};
    if (unit.has(graph::HasEpilogue) || unit.has(graph::Along) || unit.kind() == Kind::Reduce) {
      for (const TermId item : std::span(unit.operands).first(unit.header.fields))
        size.state_bytes += graph::size_of(program_[item].type());
    }
    if (is_filter(unit)) {
      size.state_bytes = graph::size_of(unit.type());
      size.filters = std::exchange(filtered_in_[unit.as<operands::Compact>().mask], current_) != current_;
    }
    return size;
  }

  /// What the unit adds to the current kernel.
  Addition measure(TermId unit) {
    Addition addition{size_of_sink(program_[unit])};
    counted_[unit].group = current_;
    for (std::vector<TermId> pending = program_[unit].operands; !pending.empty();) {
      const TermId t = pending.back();
      pending.pop_back();
      if (counted_[t].group == current_) {
        addition.reuses_guarded_loop |= marks_[t].loops && marks_[t].discardable && counted_[t].unit != unit;
        continue;
      }
      counted_[t] = {current_, unit};
      const Term& term = program_[t];
      addition.size.operations += weight_of(term);
      addition.size.parameters += marks_[t].once() || term.has(graph::Passed) ? 1 : 0;
      if (!marks_[t].once()) pending.insert(pending.end(), term.operands.begin(), term.operands.end());
    }
    return addition;
  }

  const Program& program_;
  const Marks& marks_;
  const Placements& placements_;
  bool fuse_;
  Table<TermId, Counted> counted_;
  std::map<TermId, GroupId> filtered_in_;  // by mask
  Table<GroupId, Group> groups_;
  GroupId current_;
  Size size_;
  TermId looks_back_;
};

/// The units of one stage.
struct Stage {
  std::map<DomainId, std::vector<TermId>> walks;
  std::vector<TermId> alone;
};

/// In `evaluate(s + 1, x * 2)`, the single value rides along with the product. Not with a scatter in place,
/// which may overwrite what it reads.
void give_singles_a_walk(const Program& program, Stage& stage) {
  const auto overwrites = [&](TermId unit) { return aims_in_place(program, program[unit]); };
  const auto carrier = std::find_if(stage.walks.upper_bound(none), stage.walks.end(), [&](const auto& walk) {
    return std::none_of(walk.second.begin(), walk.second.end(), overwrites);
  });
  if (carrier == stage.walks.end() || !stage.walks.contains(none)) return;
  const std::vector<TermId> singles = std::move(stage.walks.extract(none).mapped());
  carrier->second.insert(carrier->second.end(), singles.begin(), singles.end());
}

void cut_stage(const Program& program, const Stage& stage, Cutter& cutter) {
  for (const TermId unit : stage.alone) cutter.add({unit}, program[unit].walked);
  // Scatters go last, so that `sum(v)` has read `v` by the time that `v = scatter(v, i, y)` overwrites it.
  const auto is_scatter = [&](TermId unit) { return program[unit].kind() == Kind::Scatter; };
  for (const bool scatters : {false, true}) {
    for (const auto& [domain, units] : stage.walks) {
      if (std::any_of(units.begin(), units.end(), is_scatter) == scatters) cutter.add(units, domain);
    }
  }
}

/// A single value from group `maker` that `reader` needs. `sum(x) + sum(z)` may wait for two kernels, though
/// its placement names only one.
TermId total_read_by(const Program& program, const Groups& groups, const Group& reader, GroupId maker) {
  std::unordered_set<TermId> seen;
  for (std::vector<TermId> pending = reader.units; !pending.empty();) {
    const TermId t = pending.back();
    pending.pop_back();
    if (groups.of[t] == maker && !program[t].domain) return t;
    if (groups.of[t] && groups.of[t] <= maker) continue;
    for (const TermId operand : program[t].operands) {
      if (seen.insert(operand).second) pending.push_back(operand);
    }
  }
  return none;
}

/// A group that was not cut short ends for the first delay that it causes, or for how the next differs.
void record_ends(const Program& program, const Placements& placements, bool fuse, Groups& groups) {
  for (const GroupId g : groups.all.keys()) {
    for (const TermId unit : groups.all[g].units) {
      const Delay& delay = placements[unit].delay;
      const GroupId cause = delay.term ? groups.of[delay.term] : none;
      if (cause && cause < g && groups.all[cause].ends.reason == EndReason::Complete)
        groups.all[cause].ends = delay;
    }
  }
  const auto stands_alone = [&](const Group& each) {
    return program[each.units.front()].has(graph::StandsAlone);
  };
  for (const GroupId g : groups.all.keys()) {
    const GroupId later(g.number() + 1);
    if (!groups.all.has(later)) break;
    Group &own = groups.all[g], &next = groups.all[later];
    // Unfused, `x / sum(x)` still ends for its total, as it would anyway.
    if (!fuse && own.ends.reason != EndReason::Total && own.ends.reason != EndReason::Moved)
      own.ends = {none, EndReason::Unfused};
    if (own.ends.reason != EndReason::Complete) continue;
    if (const TermId total = total_read_by(program, groups, next, g)) {
      own.ends = {total, EndReason::Total};
      continue;
    }
    const bool same_stage = placements[own.units.front()].stage == placements[next.units.front()].stage;
    own.ends.reason = stands_alone(own) || stands_alone(next)   ? EndReason::StandsAlone
                      : same_stage || own.domain != next.domain ? EndReason::OtherLength
                                                                : EndReason::OtherWork;
  }
}

}  // namespace

Groups group(const Program& program, const Marks& marks, const Placements& placements, bool fuse) {
  std::map<int, Stage> stages;
  for (const TermId t : program.terms.keys()) {
    if (!is_unit(program, marks, t)) continue;
    Stage& stage = stages[placements[t].stage];
    (program[t].has(graph::StandsAlone) ? stage.alone : stage.walks[placements[t].domain]).push_back(t);
  }
  Cutter cutter(program, marks, placements, fuse);
  for (auto& [number, stage] : stages) {
    give_singles_a_walk(program, stage);
    cut_stage(program, stage, cutter);
  }

  Groups groups{cutter.take(), Table<TermId, GroupId>(program.size())};
  for (const GroupId g : groups.all.keys()) {
    const std::vector<TermId>& units = groups.all[g].units;
    if (std::none_of(units.begin(), units.end(), [&](TermId unit) { return program[unit].walked != none; }))
      groups.all[g].domain = none;
    for (const TermId unit : units) {
      groups.of[unit] = g;
      for (const TermId field : program[unit].fields) {
        if (field) groups.of[field] = g;
      }
    }
  }
  record_ends(program, placements, fuse, groups);
  return groups;
}

}  // namespace fusevec::plan
