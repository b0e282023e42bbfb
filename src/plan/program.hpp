#pragma once

// The planner's own copy of a graph: plain terms in a vector, operands first.

#include <vector>

#include "graph/signature.hpp"

namespace fusevec::plan {

using graph::Extent;
using graph::Kind;
using graph::Op;
using graph::Type;

inline constexpr int none = -1;

/// The positions of all arrays of one length.
struct Domain {
  int origin = none;  ///< The entry whose length bound holds for it.
  int length = none;  ///< The term of its length.
  Extent extent = Extent::Host;
  int parent = none;  ///< The domain that it was filtered from, whose bound it shares.
};

/// A node, except that what a mapped callable computes is an array like any other. As last operands,
/// Neighbour has its length, ReduceSegments that of its elements, and Merge those of its two inputs.
struct Term {
  graph::Shape shape;
  std::vector<int> operands;
  int domain = none;  ///< Of its result; none for a single value.
  int walked = none;  ///< What a kernel walks to compute it: for a boundary, its input.
  int origin = none;  ///< The entry of a Buffer or Argument.
  std::uint64_t identity = 0;
  std::uint64_t open = 0;   ///< The depths of the loops and operators whose parameters it depends on.
  bool is_bound = false;    ///< An Argument that stands for its origin's length.
  bool donated = false;     ///< See graph::Signature::Entry.
  bool faulty = false;      ///< Its value may carry a fault.
  std::vector<int> fields;  ///< The Field of each result, or none.

  Kind kind() const { return shape.kind; }
  bool is(Op op) const { return kind() == Kind::Operation && shape.detail == static_cast<std::uint16_t>(op); }
};

struct Program {
  struct Root {
    int term = none;
    int length = none;       ///< The term of a length that depends on data.
    int destination = none;  ///< The donated Buffer that the result replaces.
  };

  std::vector<Term> terms;
  std::vector<Domain> domains;
  std::vector<Root> roots;
  std::vector<std::shared_ptr<const graph::TextFunction>> functions;

  const Term& operator[](int term) const { return terms[term]; }
  int size() const { return static_cast<int>(terms.size()); }
};

/// How a term uses an operand.
enum class Role : std::uint8_t {
  Same,       ///< At its own position, or as a single value.
  Elsewhere,  ///< At another position.
  Stored,     ///< From memory.
  Base,       ///< As the memory that a scatter starts from.
};

Role role_of(const Program& program, const Term& term, std::size_t operand);

/// Whether the term is element-wise and discards this operand at some positions.
bool may_discard(const Term& term, std::size_t operand);

constexpr bool is_boundary(Kind kind) { return kind >= Kind::Reduce; }
constexpr bool stands_alone(Kind kind) { return kind >= Kind::RadixSort; }
inline bool is_filter(const Term& term) { return term.kind() == Kind::Compact && term.operands.size() == 2; }
/// Whether readers of its results at their own position can run in its kernel.
constexpr bool has_epilogue(Kind kind) { return kind == Kind::Scan || kind == Kind::ReduceSegments; }
inline bool needs_look_back(const Term& term) { return has_epilogue(term.kind()) || is_filter(term); }
/// Whether its kernel walks its results rather than its input.
constexpr bool walks_results(Kind kind) { return stands_alone(kind) || kind == Kind::ReduceSegments; }
bool is_boundary_field(const Program& program, const Term& term);
/// A scatter's base that needs no kernel: zeros, or no contents at all.
bool is_blank(const Program& program, const Term& base);

/// The domain whose bound holds for `domain`.
int bounding_domain(const std::vector<Domain>& domains, int domain);

/// Calls `f(operand, role)` for each operand.
template <class F>
void for_each_operand(const Program& program, const Term& term, F f) {
  for (std::size_t k = 0; k < term.operands.size(); ++k) f(term.operands[k], role_of(program, term, k));
}

/// As `for_each_operand`, and also for the length of what the term walks.
template <class F>
void for_each_input(const Program& program, const Term& term, F f) {
  for_each_operand(program, term, f);
  if (term.walked != none) f(program.domains[term.walked].length, Role::Same);
}

}  // namespace fusevec::plan
