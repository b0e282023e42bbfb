#include "plan/mark.hpp"

#include <algorithm>
#include <unordered_set>

namespace fusevec::plan {
namespace {

// Up to this much work per element, computing a value again is cheaper than a trip through memory.
constexpr int repeatable_work = 32;
constexpr int repeatable_work_in_loop = 4;
constexpr int loop_work = 64;
// Past this size an expression gets a mark, which is where a kernel can be cut.
constexpr int uncut_size = 128;
// A loop apart from its guard would also run where its value is discarded, so only a chain too long to
// compile is cut between the two.
constexpr int uncut_guarded_depth = 4096;
constexpr int saturated = 1 << 20;

struct Use {
  int readers = 0;
  int work_limit = saturated;
  bool in_memory = false;
  bool by_array = false;
};

bool is_free(const Program& program, const Term& term) {
  const bool broadcast = term.kind() == Kind::Broadcast && program[term.operands[0]].domain == none;
  return term.kind() <= Kind::Parameter || broadcast;
}

int work_of(const Term& term) {
  switch (term.kind()) {
    case Kind::Operation: return graph::info(static_cast<Op>(term.shape.detail)).cost;
    case Kind::Loop: return loop_work;
    case Kind::Call:
    case Kind::Locate: return 16;
    case Kind::Broadcast:
    case Kind::Field:
    case Kind::Position: return 0;
    default: return 1;
  }
}

void note_reader(const Program& program, const Term& reader, int operand, Role role, Use& use) {
  ++use.readers;
  use.by_array |= reader.walked != none || reader.open != 0;
  use.in_memory |= role == Role::Stored || (role == Role::Base && !is_blank(program, program[operand]));
  if (role != Role::Elsewhere || reader.kind() != Kind::Read) return;
  if (reader.open != 0) {
    use.work_limit = repeatable_work_in_loop;
  } else if (reader.domain != none && (reader.shape.flags & graph::Once) == 0) {
    use.work_limit = std::min(use.work_limit, repeatable_work);
  }
}

std::vector<Use> find_uses(const Program& program, std::vector<Mark>& marks) {
  std::vector<Use> uses(program.size());
  for (const Program::Root& root : program.roots) {
    for (const int term : {root.term, root.length}) {
      if (term != none) marks[term] = {.live = true, .root = true, .discardable = false};
    }
  }
  // The host reads a length from memory to sort by it, or when the bound is no guide.
  const auto expose_length = [&](int domain, bool exactly) {
    if (domain == none) return;
    const Domain& awaited = program.domains[exactly ? domain : bounding_domain(program.domains, domain)];
    if (awaited.extent < (exactly ? Extent::Bounded : Extent::Loose)) return;
    marks[awaited.length].live = uses[awaited.length].in_memory = true;
    marks[awaited.length].discardable = false;
  };

  for (int t = program.size() - 1; t >= 0; --t) {
    if (!marks[t].live) continue;
    const Term& term = program[t];
    const bool passes_on = marks[t].discardable && !is_boundary(term.kind());
    std::size_t k = 0;
    for_each_input(program, term, [&](int operand, Role role) {
      const bool discards =
          role == Role::Same && k < term.operands.size() && (passes_on || may_discard(term, k));
      Mark& mark = marks[operand];
      mark.discardable = discards && (mark.discardable || !mark.live);
      mark.feeds_loop |= term.kind() == Kind::Loop || (marks[t].feeds_loop && !is_boundary(term.kind()));
      mark.live = true;
      // x * x reads x once.
      const auto earlier_end = term.operands.begin() + std::min<std::ptrdiff_t>(k++, 2);
      if (std::find(term.operands.begin(), earlier_end, operand) == earlier_end || role != Role::Same) {
        note_reader(program, term, operand, role, uses[operand]);
      }
    });
    expose_length(term.walked, term.kind() == Kind::RadixSort || term.kind() == Kind::MergeSort);
    expose_length(term.domain, false);
  }
  return uses;
}

bool reads_own_base(const Program& program, const std::vector<Mark>& marks, const Term& scatter) {
  int base = scatter.operands[0];
  if (!program[base].donated) return false;
  std::vector<int> pending(scatter.operands.begin() + 1, scatter.operands.end());
  std::unordered_set<int> seen;
  while (!pending.empty()) {
    const int t = pending.back();
    pending.pop_back();
    const bool same_memory =
        program[t].kind() == Kind::Buffer && program[t].identity == program[base].identity;
    if (same_memory || program[t].donated) return true;
    // A term marked once may still share the scatter's kernel, unless it is a boundary.
    if ((is_boundary(program[t].kind()) && !has_epilogue(program[t].kind())) || !marks[t].live) continue;
    for (const int operand : program[t].operands) {
      if (seen.insert(operand).second) pending.push_back(operand);
    }
  }
  return false;
}

}  // namespace

bool is_unit(const Program& program, const std::vector<Mark>& marks, int term) {
  if (is_boundary_field(program, program[term])) return false;
  const bool stored_single = program[term].kind() == Kind::Buffer && program[term].domain == none;
  return marks[term].once || (marks[term].root && !stored_single);
}

int weight_of(const Term& term) { return term.kind() == Kind::Buffer && term.domain != none ? 8 : 1; }

std::vector<Mark> mark(const Program& program, bool fuse) {
  std::vector<Mark> marks(program.size());
  const std::vector<Use> uses = find_uses(program, marks);
  std::vector<int> work(program.size()), size(program.size()), depth(program.size());

  for (int t = 0; t < program.size(); ++t) {
    Mark& mark = marks[t];
    if (!mark.live) continue;
    const Term& term = program[t];
    const Use& use = uses[t];
    const bool single = term.domain == none && term.open == 0;
    work[t] = work_of(term);
    size[t] = weight_of(term);
    mark.loops = term.kind() == Kind::Loop || term.kind() == Kind::Call;
    for (const int operand : term.operands) {
      const bool once = marks[operand].once;
      const bool hoisted = !single && program[operand].domain == none && program[operand].open == 0;
      work[t] = std::min(saturated, work[t] + (hoisted ? 0 : once ? 1 : work[operand]));
      size[t] = std::min(saturated, size[t] + (once ? 1 : size[operand]));
      depth[t] = std::max(depth[t], once ? 0 : depth[operand] + (term.open == 0 ? 1 : 0));
      mark.loops |= marks[operand].loops;
    }

    if (is_boundary(term.kind()) || is_boundary_field(program, term)) {
      mark.once = true;
    } else if (use.in_memory) {
      mark.once = term.kind() != Kind::Buffer;
    } else if (term.open == 0 && term.kind() != Kind::Loop && !is_free(program, term)) {
      const bool repeated = use.readers + (mark.root ? 1 : 0) > 1 || (single && use.by_array);
      const bool costly = work[t] > (repeated ? std::min(use.work_limit, repeatable_work) : use.work_limit);

      const bool guarded_loop = mark.loops && mark.discardable && !(single && use.by_array);
      mark.once = guarded_loop ? depth[t] > uncut_guarded_depth
                               : costly || size[t] > uncut_size || (!fuse && !single);
    }
    if (mark.once) mark.loops = false;

    if (term.kind() == Kind::Scatter && reads_own_base(program, marks, term)) {
      mark.reads_own_base = true;
      for (std::size_t k = 1; k < term.operands.size(); ++k) {
        const Term& operand = program[term.operands[k]];
        const bool constant = operand.kind() == Kind::Broadcast &&
                              is_free(program, program[operand.operands[0]]) &&
                              program[operand.operands[0]].domain == none;
        const bool own_slice = operand.kind() == Kind::Buffer &&
                               (operand.donated || operand.identity == program[term.operands[0]].identity);
        if (own_slice || (operand.kind() > Kind::Parameter && !constant)) marks[term.operands[k]].once = true;
      }
    }
  }
  return marks;
}

}  // namespace fusevec::plan
