#include "plan/mark.hpp"

#include <algorithm>
#include <set>

namespace fusevec::plan {
namespace {

// Up to this much work for an element, computing a value again is cheaper than a trip through memory.
constexpr int repeatable_work = 32;
// For a value that a loop or `repeat` reads again and again.
constexpr int often_repeatable_work = 4;
// An operation of this work, as `exp` has, is not run twice for one element in one kernel.
constexpr int heavy_work = 8;
// Past this size an expression gets a mark, which is where a kernel can be cut.
constexpr int uncut_size = 128;
constexpr int uncut_guarded_depth = 4096;
constexpr int saturated = 1 << 20;

/// Of a term with all that is inlined in it.
struct Cost {
  int work = 0, size = 0, depth = 0;
  bool heavy = false;
  bool loops = false;
  bool rounds = false;  ///< Under `fast_math`, two kernels may then get different values.
};

Cost cost_of(const Program& program, const Marks& marks, const Table<TermId, Cost>& costs, const Term& term) {
  const int work =
      term.kind() == Kind::Operation ? graph::info(term.op()).cost : graph::info(term.kind()).work;
  Cost cost{work, weight_of(term), 0, work >= heavy_work,
            term.kind() == Kind::Loop || term.kind() == Kind::Call};
  cost.rounds = term.kind() == Kind::Call ||
                (term.kind() == Kind::Operation && graph::is_float(term.type()) &&
                 !graph::is_any(term.op(), {Op::Select, Op::Cast, Op::BitCast, Op::Negate, Op::Abs}));
  for (const TermId operand : term.operands) {
    const Cost input = marks[operand].once() ? Cost{1, 1, -1} : costs[operand];
    // In `x * exp(s)` the exponential is computed before the first element.
    const bool hoisted = !term.is_single() && program[operand].is_single();
    cost.work = std::min(saturated, cost.work + (hoisted ? 0 : input.work));
    cost.size = std::min(saturated, cost.size + input.size);
    cost.depth = std::max(cost.depth, input.depth + (term.open == 0 ? 1 : 0));
    cost.heavy |= input.heavy && !hoisted;
    cost.rounds |= input.rounds;
    cost.loops |= marks[operand].loops;
  }
  return cost;
}

bool is_costly(const Cost& cost, const Use& use, bool hoisted) {
  // `fold(0, n, 0, [&](auto s, auto j) { return s + y[j]; })` would compute `y` at each element's every step.
  if (use.in_loop && cost.work > often_repeatable_work) return true;
  // `y = shift(y, 1, 0) + shift(y, -1, 0)` in a loop would double its work at each step.
  if ((use.is_shared() || use.gathered || hoisted) && cost.work > repeatable_work) return true;
  // Stored, the text `f` of `where(m, reverse(f(x)), 0)` would also run where `m` leaves it out.
  if (cost.loops) return false;
  // As `e + shift(e, 1, 0)` would for `e = exp(x)`, and `repeat(1 / x, 768)`.
  return (cost.heavy && use.other_positions > (use.is_shared() ? 0 : 1)) ||
         (use.often && cost.work > often_repeatable_work);
}

Once why_once(const Program& program, const Term& term, const Cost& cost, const Use& use, Mode mode) {
  if (term.has(graph::Boundary) || is_boundary_field(program, term)) return Once::Boundary;
  if (use.in_memory) return term.kind() == Kind::Buffer ? Once::No : Once::InMemory;
  // The `s * s` in a fold over `s` has no value outside, and the loop itself has only Fields.
  if (term.open != 0 || term.kind() == Kind::Loop) return Once::No;
  // `full(n, 1)` and `iota(n)` cost less than a load, even unfused. An Afresh is there not to be stored.
  if (term.has(graph::Leaf) || term.kind() == Kind::Afresh ||
      (term.kind() == Kind::Broadcast && !program[term.source()].domain))
    return Once::No;

  // Every thread of `x * s` would compute the single value `s` for itself.
  const bool hoisted = term.is_single() && use.by_array;
  // Parted from its guard, the loop of `where(m, f(x), 0)` would also run where its value is discarded.
  if (cost.loops && use.discardable && !hoisted)
    return cost.depth > uncut_guarded_depth ? Once::TooDeep : Once::No;
  if (is_costly(cost, use, hoisted)) return Once::Costly;
  // All passes of `group_by(a * b - c)` must have the same keys, and those of `partition(x, a * b > c)` one
  // mask.
  if (mode.fast_math && cost.rounds && term.domain &&
      (use.is_key || (use.is_shared() && !graph::is_float(term.type()) && !graph::is_complex(term.type()))))
    return Once::Inexact;
  // A sum of a thousand arrays needs places where `group` can cut it.
  if (cost.size > uncut_size) return Once::TooLarge;
  return mode.fuse || term.is_single() ? Once::No : Once::Unfused;
}

/// What is reduced along lines that are too long for one kernel to go on with their totals.
std::set<TermId> items_of_huge_lines(const Program& program, const Uses& uses) {
  std::set<TermId> items;
  for (const TermId t : program.terms.keys()) {
    const Term& term = program[t];
    if (!uses[t].live || term.kind() != Kind::ReduceAlong || is_down_columns(program, term)) continue;
    if (is_huge(program[term.as<operands::Along>().length])) items.insert(term.source());
  }
  return items;
}

}  // namespace

bool is_unit(const Program& program, const Marks& marks, TermId term) {
  if (is_boundary_field(program, program[term])) return false;
  const bool stored_single = program[term].kind() == Kind::Buffer && !program[term].domain;
  return marks[term].once() || (marks[term].root && !stored_single);
}

int weight_of(const Term& term) { return term.kind() == Kind::Buffer && term.domain ? 8 : 1; }

Marks mark(const Program& program, const Uses& uses, const Overwrites& overwrites, Mode mode, bool on_cpu) {
  const std::set<TermId> worth_storing = on_cpu ? items_of_huge_lines(program, uses) : std::set<TermId>{};
  Marks marks(program.size());
  Table<TermId, Cost> costs(program.size());
  for (const TermId t : program.terms.keys()) {
    if (!uses[t].live) continue;
    costs[t] = cost_of(program, marks, costs, program[t]);
    Once once = why_once(program, program[t], costs[t], uses[t], mode);
    // The `exp` of `e / sum(e, axis)` over such lines is needed by two kernels, and a CPU loads it faster.
    if (once == Once::No && worth_storing.contains(t) && costs[t].heavy && !costs[t].loops &&
        uses[t].is_shared())
      once = Once::Costly;
    const auto overwrite = overwrites.find(t);
    marks[t] = {uses[t], once, costs[t].loops && once == Once::No, overwrite != overwrites.end()};
    if (!marks[t].reads_own_base) continue;
    for (const TermId operand : overwrite->second) {
      if (!marks[operand].once()) marks[operand].why_once = Once::BeforeOverwrite;
    }
  }
  return marks;
}

}  // namespace fusevec::plan
