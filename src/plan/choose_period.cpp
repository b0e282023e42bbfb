#include "plan/choose_period.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

namespace fusevec::plan {
namespace {

/// A flat kernel runs the loops of `tabulate(shape, mandelbrot)` in lock step, and shares the random bits of
/// `rng.uniform<float>(shape) + bias` between neighbours. Both gain more than a division costs.
bool prefers_flat(const Term& term) {
  return term.kind() == Kind::Loop || term.kind() == Kind::Call || term.kind() == Kind::Locate ||
         term.is(Op::PhiloxLow);
}

/// The views with axes that the group reads at its own position; none if it is better off flat.
std::vector<TermId> own_views(const Layout& layout, GroupId group) {
  const Program& program = layout.program;
  std::vector<TermId> views, pending = layout.groups.all[group].units;
  std::unordered_set<TermId> seen;
  while (!pending.empty()) {
    const TermId t = pending.back();
    pending.pop_back();
    const Term& term = program[t];
    if (term.walked != layout.groups.all[group].domain || !seen.insert(t).second ||
        is_stored(program, layout.marks, layout.groups, t, group))
      continue;
    if (prefers_flat(term)) return {};
    if (term.kind() == Kind::View && !term.as<operands::View>().inner.empty()) views.push_back(t);
    for_each_operand(program, term, [&](TermId operand, Role role) {
      if (role == Role::Same) pending.push_back(operand);
    });
  }
  return views;
}

}  // namespace

TermId choose_period(const Layout& layout, GroupId group) {
  const Program& program = layout.program;
  const Group& own = layout.groups.all[group];
  if (own.lines) {
    const auto along = program[own.lines].as<operands::Along>();
    return is_down_columns(program, program[own.lines]) ? along.inner : along.length;
  }
  const auto suits = [&](TermId unit) { return suits_lines(program[unit], false); };
  if (!own.domain || !std::all_of(own.units.begin(), own.units.end(), suits)) return none;

  // The one that serves most views, and of those the longest: in `images + mean_image`, a whole image.
  std::map<TermId, std::pair<int, int>> served;
  for (const TermId t : own_views(layout, group)) {
    const auto view = program[t].as<operands::View>();
    ++served[view.last_size()].first, ++served[view.last_size()].second;
    if (view.line != view.last_size()) ++served[view.line].first;
  }
  const auto best = std::max_element(served.begin(), served.end(),
                                     [](const auto& a, const auto& b) { return a.second < b.second; });
  return best == served.end() ? none : best->first;
}

}  // namespace fusevec::plan
