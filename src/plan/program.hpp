#pragma once

// The planner's own copy of a graph: plain terms in a table, operands first.

#include <vector>

#include "graph/operands.hpp"
#include "graph/signature.hpp"
#include "kernel/kernel.hpp"

namespace fusevec::plan {

using namespace kernel;
using graph::Kind;
using graph::LengthKind;
// Not the public names, which a test may have included too.
using kernel::Kernel, support::none;
namespace operands = graph::operands;

struct TermTag {
  static constexpr char prefix = 't';
};
using TermId = support::Id<TermTag>;

/// The positions of all arrays of one length.
struct Domain {
  EntryId origin;  ///< The array whose length bound holds for it.
  TermId length;
  LengthKind length_kind = LengthKind::Host;
  DomainId parent;  ///< The domain that it was filtered from, whose bound it shares.
};
using Domains = Table<DomainId, Domain>;

/// A node, except that what a mapped callable computes is an array like any other.
struct Term {
  graph::Header header;
  std::vector<TermId> operands;
  DomainId domain;           ///< Of its result; none for a single value.
  DomainId walked;           ///< What a kernel walks to compute it: for most boundaries, their input.
  EntryId origin;            ///< Of a Buffer or an Argument.
  std::uint64_t number = 0;  ///< See graph::Signature::Entry, as for `donated`.
  bool is_bound = false;     ///< An Argument that stands for its origin's length.
  const graph::Node* note = nullptr;  ///< In a plan that is only explained: its name, number and shape.
  bool donated = false;

  // What follows from the operands, which the Rewriter fills in:
  std::uint64_t open = 0;      ///< The depths of the loops and operators whose parameters it depends on.
  bool faulty = false;         ///< Its value may carry a fault.
  bool runs_loop = false;      ///< A loop, or a function of CUDA text, lies between it and a boundary below.
  std::vector<TermId> fields;  ///< The Field of each result, or none.

  Kind kind() const { return header.kind; }
  Type type() const { return header.type; }
  Op op() const { return static_cast<Op>(header.detail); }
  bool is(Op wanted) const { return kind() == Kind::Operation && op() == wanted; }
  bool has(graph::Trait trait) const { return graph::has(kind(), trait); }
  bool has(graph::Flag flag) const { return (header.flags & flag) != 0; }
  /// Whether it has one value in a whole kernel, and not one for each position, step or call.
  bool is_single() const { return !domain && open == 0; }
  TermId field(std::size_t k) const { return k < fields.size() ? fields[k] : none; }
  const TermId& source() const { return operands.front(); }
  /// `operand` refers into `operands`.
  void replace(const TermId& operand, TermId by) { operands[&operand - operands.data()] = by; }

  /// The operands by name, as in `term.as<operands::Scatter>().mask`.
  template <template <class> class Named>
  Named<TermId> as() const {
    return {{operands, header.fields}};
  }
};

struct Program {
  struct Root {
    TermId term;
    TermId length;       ///< If that depends on data.
    TermId destination;  ///< The donated Buffer that the result replaces.
  };

  Table<TermId, Term> terms;
  Domains domains;
  std::vector<Root> roots;
  std::vector<std::shared_ptr<const graph::TextFunction>> functions;

  const Term& operator[](TermId term) const { return terms[term]; }
  std::size_t size() const { return terms.size(); }
  bool has(Kind kind) const;
};

/// The options of a Scope that a plan depends on.
struct Mode {
  bool fuse = true;
  bool fast_math = false;
};

/// How a term uses an operand.
enum class Role : std::uint8_t {
  Same,       ///< At its own position, or as a single value.
  Elsewhere,  ///< At another position.
  Stored,     ///< From memory.
  Base,       ///< As the memory that a scatter starts from.
};

/// `operand` refers into `term.operands`.
Role role_of(const Program& program, const Term& term, const TermId& operand);
/// Whether the term discards that operand at some positions, as `where` does its branches.
bool may_discard(const Term& term, const TermId& operand);

/// Whether `lines`, a term with the trait Along, goes down columns.
inline bool is_down_columns(const Program& program, const Term& lines) {
  return program[lines.as<operands::Along>().inner].kind() == Kind::Size;
}
/// Whether a kernel that walks lines, or their `columns`, can run the unit.
bool suits_lines(const Term& unit, bool columns);
inline bool spreads(const Term& term) {
  return graph::is_any(term.kind(), {Kind::View, Kind::Read}) && term.has(graph::Spreads);
}
/// The Size of the lines that such a term repeats its source along. A Read's source is the totals of pieces.
TermId spread_length(const Program& program, const Term& term);
inline bool is_huge(const Term& size) {
  return static_cast<graph::SizeClass>(size.header.detail) == graph::SizeClass::Huge;
}
bool is_filter(const Term& term);
inline bool needs_look_back(const Term& term) { return term.has(graph::HasEpilogue) || is_filter(term); }
inline bool totals_groups(const Term& term) {
  return term.kind() == Kind::Scatter && term.has(graph::OfGroups);
}
inline bool is_insert(const Term& term) {
  return term.kind() == Kind::Scatter &&
         static_cast<graph::ScatterOp>(term.header.detail) == graph::ScatterOp::Insert;
}
bool is_boundary_field(const Program& program, const Term& term);
/// Whether its arrays at its own position give it their length.
bool is_elementwise(const Program& program, const Term& term);
/// A scatter's base that needs no kernel: zeros, or no contents at all.
bool is_blank(const Program& program, const Term& base);
/// Whether a scatter should overwrite its base even if that takes a kernel before it: as it must in
/// `v = scatter(v, i, v[j])`, and as pays in a chain of small scatters.
bool aims_in_place(const Program& program, const Term& term);

/// What the roots need, if each Either has its preferred form.
Table<TermId, bool> live_terms(const Program& program);

/// The domain whose bound holds for `domain`.
DomainId bounding_domain(const Domains& domains, DomainId domain);

/// Calls `f(operand, role)` for each operand.
template <class F>
void for_each_operand(const Program& program, const Term& term, F f) {
  for (const TermId& operand : term.operands) f(operand, role_of(program, term, operand));
}

/// As `for_each_operand`, and also for the length of what the term walks.
template <class F>
void for_each_input(const Program& program, const Term& term, F f) {
  for_each_operand(program, term, f);
  if (term.walked) f(program.domains[term.walked].length, Role::Same);
}

}  // namespace fusevec::plan
