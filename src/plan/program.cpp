#include "plan/program.hpp"

namespace fusevec::plan {

Role role_of(const Program& program, const Term& term, std::size_t operand) {
  const auto stored_below = [&](std::size_t count) { return operand < count ? Role::Stored : Role::Same; };
  switch (term.kind()) {
    case Kind::View:
    case Kind::Neighbour:
    case Kind::Read: return operand == 0 ? Role::Elsewhere : Role::Same;
    case Kind::ReduceSegments:
      return operand < term.shape.fields || operand == 5 * std::size_t{term.shape.fields} ? Role::Elsewhere
                                                                                          : Role::Same;
    case Kind::Locate: return stored_below(1);
    case Kind::Scatter: return operand == 0 ? Role::Base : Role::Same;
    case Kind::RadixSort: return Role::Stored;
    case Kind::MergeSort: return stored_below(term.shape.fields);
    case Kind::Merge: return stored_below(2 * std::size_t{term.shape.fields});
    case Kind::Call: {
      std::size_t first = 0;
      for (const auto& parameter : program.functions[term.identity]->parameters) {
        if (first == operand && parameter.span) return Role::Stored;
        first += parameter.span ? 2 : 1;
      }
      return Role::Same;
    }
    default: return Role::Same;
  }
}

bool may_discard(const Term& term, std::size_t operand) {
  if (term.kind() == Kind::Loop) return operand > 2 * std::size_t{term.shape.fields};
  if (term.kind() == Kind::Compact) return operand != 1;
  if (term.kind() == Kind::Scatter) return operand == 1 || operand == 2;
  return operand > 0 && (term.is(Op::Select) || term.is(Op::And) || term.is(Op::Or));
}

bool is_boundary_field(const Program& program, const Term& term) {
  return term.kind() == Kind::Field && is_boundary(program[term.operands[0]].kind());
}

bool is_blank(const Program& program, const Term& base) {
  if (base.kind() != Kind::Broadcast) return base.kind() == Kind::Undefined;
  const Term& value = program[base.operands[0]];
  return value.kind() == Kind::Literal && value.identity == 0;
}

int bounding_domain(const std::vector<Domain>& domains, int domain) {
  while (domains[domain].parent != none) domain = domains[domain].parent;
  return domain;
}

}  // namespace fusevec::plan
