#include "plan/program.hpp"

#include <algorithm>

namespace fusevec::plan {
namespace {

bool is_among(const TermId& operand, std::span<const TermId> some) {
  return &operand >= some.data() && &operand < some.data() + some.size();
}

bool is_span(const Program& program, const Term& call, const TermId& operand) {
  const TermId* first = call.operands.data();
  for (const auto& parameter : program.functions[call.number]->parameters) {
    if (first == &operand) return parameter.span;
    first += parameter.span ? 2 : 1;
  }
  return false;
}

}  // namespace

bool Program::has(Kind kind) const {
  return std::any_of(terms.begin(), terms.end(), [&](const Term& term) { return term.kind() == kind; });
}

Role role_of(const Program& program, const Term& term, const TermId& operand) {
  const bool is_source = &operand == term.operands.data();
  const auto role_if = [](bool holds, Role role) { return holds ? role : Role::Same; };
  switch (term.kind()) {
    case Kind::View:
    case Kind::Neighbour:
    case Kind::Read: return role_if(is_source, Role::Elsewhere);
    case Kind::ReduceSegments: {
      const auto reduction = term.as<operands::Reduction>();
      return role_if(is_among(operand, reduction.items) || &operand == &reduction.offsets, Role::Elsewhere);
    }
    case Kind::Locate: return role_if(is_source, Role::Stored);
    case Kind::Scatter: return role_if(is_source, Role::Base);
    case Kind::RadixSort: return role_if(program[operand].domain != none, Role::Stored);
    case Kind::Matmul: return role_if(!is_among(operand, term.as<operands::Matmul>().layout), Role::Stored);
    case Kind::MergeSort:
      return role_if(is_among(operand, term.as<operands::MergeSort>().items), Role::Stored);
    case Kind::Merge: {
      const auto merge = term.as<operands::Merge>();
      return role_if(is_among(operand, merge.first) || is_among(operand, merge.second), Role::Stored);
    }
    case Kind::Call: return role_if(is_span(program, term, operand), Role::Stored);
    default: return Role::Same;
  }
}

bool may_discard(const Term& term, const TermId& operand) {
  switch (term.kind()) {
    case Kind::Loop: return is_among(operand, term.as<operands::Loop>().body);
    case Kind::Compact: return &operand != &term.as<operands::Compact>().mask;
    case Kind::Scatter: {
      const auto scatter = term.as<operands::Scatter>();
      return &operand == &scatter.index || &operand == &scatter.value;
    }
    default:
      return &operand != term.operands.data() && (term.is(Op::Select) || term.is(Op::And) || term.is(Op::Or));
  }
}

bool suits_lines(const Term& unit, bool columns) {
  if (unit.kind() == Kind::Scatter)
    return static_cast<graph::ScatterOp>(unit.header.detail) == graph::ScatterOp::Assign;
  if (unit.kind() == Kind::Count || unit.kind() == Kind::Reduce)
    return !columns && (unit.kind() == Kind::Count || unit.has(graph::Commutative));
  return !unit.has(graph::Boundary) || unit.has(graph::Along);
}

TermId spread_length(const Program& program, const Term& term) {
  if (term.kind() == Kind::View) return term.as<operands::View>().last_size();
  return program[program[term.source()].source()].as<operands::Along>().length;
}

bool is_filter(const Term& term) {
  return term.kind() == Kind::Compact && !term.as<operands::Compact>().rank;
}

bool is_boundary_field(const Program& program, const Term& term) {
  return term.kind() == Kind::Field && program[term.source()].has(graph::Boundary);
}

bool is_elementwise(const Program& program, const Term& term) {
  return term.has(graph::Elementwise) && !is_boundary_field(program, term);
}

bool is_blank(const Program& program, const Term& base) {
  if (base.kind() != Kind::Broadcast) return base.kind() == Kind::Undefined;
  const Term& value = program[base.source()];
  return value.kind() == Kind::Literal && value.number == 0;
}

bool aims_in_place(const Program& program, const Term& term) {
  if (term.kind() != Kind::Scatter) return false;
  const Term& base = program[term.as<operands::Scatter>().base];
  return base.donated || (base.kind() == Kind::Scatter && term.has(graph::FewWrites));
}

Table<TermId, bool> live_terms(const Program& program) {
  Table<TermId, bool> live(program.size());
  for (const Program::Root& root : program.roots) live[root.term] = true;
  for (const TermId t : program.terms.keys_backwards()) {
    if (!live[t]) continue;
    const Term& term = program[t];
    for (const TermId operand :
         std::span(term.operands).first(term.kind() == Kind::Either ? 1 : term.operands.size()))
      live[operand] = true;
    for (const DomainId domain : {term.domain, term.walked}) {
      if (domain) live[program.domains[domain].length] = true;
    }
  }
  return live;
}

DomainId bounding_domain(const Domains& domains, DomainId domain) {
  while (domains[domain].parent) domain = domains[domain].parent;
  return domain;
}

}  // namespace fusevec::plan
