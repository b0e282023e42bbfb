#include "plan/rewriter.hpp"

#include <algorithm>
#include <optional>

namespace fusevec::plan {
namespace {

/// If each field of a reduction is one operation on that field of both operands, those operations.
std::optional<std::vector<Op>> fieldwise_operations(const Program& program, const Term& term) {
  const auto reduction = term.as<operands::Reduction>();
  std::vector<Op> operations;
  for (std::size_t k = 0; k < reduction.items.size(); ++k) {
    const Term& combined = program[reduction.combined[k]];
    const std::vector sides{reduction.parameters[k], reduction.parameters[reduction.items.size() + k]};
    if (combined.kind() != Kind::Operation || combined.operands != sides) return std::nullopt;
    operations.push_back(combined.op());
  }
  return operations;
}

std::string key_of(const Program& program, const Term& term) {
  graph::Header header = term.header;
  header.array = false;
  // `a * b` and `a - b` have one length, though each would name itself in a mismatch.
  if (header.kind == Kind::SameLength) header.detail = 0;
  std::string key;
  const auto append = [&](const auto& part) {
    key.append(reinterpret_cast<const char*>(&part), sizeof part);
  };
  append(header);
  append(term.domain);
  append(term.number);
  std::vector<TermId> operands = term.operands;
  // `x - mean(x, a)` and `variance(x, a)` each trace an operator, but share one sum.
  if (const auto operations =
          term.kind() == Kind::ReduceAlong ? fieldwise_operations(program, term) : std::nullopt) {
    operands.erase(operands.begin() + 2 * header.fields, operands.begin() + 5 * header.fields);
    for (const Op op : *operations) append(op);
  }
  for (const TermId operand : operands) append(operand);
  return key;
}

/// The array whose positions a boundary's kernel walks, unless it walks its results.
TermId walked_input(const Term& term) {
  if (term.kind() == Kind::Scatter) return term.as<operands::Scatter>().index;
  return term.kind() == Kind::Compact ? term.as<operands::Compact>().mask : term.source();
}

}  // namespace

TermId Rewriter::add(Term term) {
  const Kind kind = term.kind();
  if (kind == Kind::Broadcast && program_[term.source()].domain == term.domain) return term.source();
  // In `filter(a, m) + filter(b, m)` the two lengths are one term, so nothing needs checking.
  if (kind == Kind::SameLength && term.operands.front() == term.operands.back()) return term.source();

  const TermId id = program_.terms.next();
  // The two numbers of `x * 2 + y * 2` may differ next time.
  if ((!term.has(graph::Passed) || kind == Kind::Size) && kind != Kind::Parameter) {
    const auto [found, added] = numbered_.try_emplace(key_of(program_, term), id);
    if (!added) return annotated(found->second, term.note);
  }

  derive(term);
  if (kind == Kind::Field) {
    std::vector<TermId>& fields = program_.terms[term.source()].fields;
    fields.resize(std::max<std::size_t>(fields.size(), term.header.detail + 1));
    fields[term.header.detail] = id;
  }
  // `filter(x, m)` is no longer than `x`, even once the host has learnt a shorter length for that.
  if (kind == Kind::Compact && bounding_domain(program_.domains, term.walked) != term.domain) {
    DomainId& parent = program_.domains[term.domain].parent;
    if (!parent) parent = bounding_domain(program_.domains, term.walked);
  }
  return program_.terms.add(std::move(term));
}

TermId Rewriter::annotated(TermId term, const graph::Node* note) {
  if (note != nullptr && note->name) program_.terms[term].note = note;
  return term;
}

void Rewriter::derive(Term& term) const {
  const Kind kind = term.kind();
  term.fields.clear();
  term.open = kind == Kind::Parameter ? std::uint64_t{1} << term.header.detail : 0;
  term.faulty = kind == Kind::Check || kind == Kind::SameLength;
  term.runs_loop = kind == Kind::Loop || kind == Kind::Call;
  for_each_operand(program_, term, [&](TermId operand, Role role) {
    term.open |= program_[operand].open;
    // CUDA text may index a span out of range.
    term.faulty |= role == Role::Stored ? kind == Kind::Call : program_[operand].faulty;
    term.runs_loop |= program_[operand].runs_loop;
  });
  if (term.has(graph::ClosesTrace)) term.open &= ~(std::uint64_t{1} << term.header.detail);
  if (is_insert(term)) term.open = 0;
  // `sum(x[i])` reports its faults in its own kernel.
  if (term.has(graph::Boundary)) term.faulty = term.runs_loop = false;

  if (term.has(graph::WalksResults)) return;
  if (term.has(graph::Boundary)) {
    term.walked = program_[walked_input(term)].domain;
  } else {
    term.walked = is_boundary_field(program_, term) ? none : term.domain;
  }
}

TermId Rewriter::operation(Op op, std::vector<TermId> operands) {
  const bool tests = graph::info(op).result == graph::ResultRule::Bool;
  const Type type = tests ? Type::Bool : program_[operands.back()].type();
  const DomainId domain = program_[operands.front()].domain;
  return add({{Kind::Operation, type, 0, domain != none, static_cast<std::uint16_t>(op)},
              std::move(operands),
              domain});
}

TermId Rewriter::cast(TermId x, Type type) {
  if (program_[x].type() == type) return x;
  return add(
      {{Kind::Operation, type, 0, true, static_cast<std::uint16_t>(Op::Cast)}, {x}, program_[x].domain});
}

DomainId Rewriter::domain(Domain like) {
  const auto [found, added] = domains_.try_emplace(like.length, program_.domains.next());
  if (added) program_.domains.add({like.origin, like.length, like.length_kind});
  return found->second;
}

void Rewriter::add_root(TermId term, TermId destination) {
  const DomainId domain = program_[term].domain;
  const bool on_device = domain && program_.domains[domain].length_kind != LengthKind::Host;
  program_.roots.push_back({term, on_device ? program_.domains[domain].length : none, destination});
}

Program Rewriter::rewrite(const Program& old, const std::function<TermId(Term)>& rule,
                          const std::function<TermId(TermId)>& root_rule) {
  set_functions(old.functions);
  Table<TermId, TermId> renamed;
  const auto new_domain = [&](DomainId own) -> DomainId {
    if (!own) return none;
    Domain like = old.domains[own];
    like.length = renamed[like.length];
    return domain(like);
  };
  for (Term term : old.terms) {
    for (TermId& operand : term.operands) operand = renamed[operand];
    term.domain = new_domain(term.domain);
    term.walked = new_domain(term.walked);
    renamed.add(rule(std::move(term)));
  }
  for (const Program::Root& root : old.roots)
    add_root(root_rule(renamed[root.term]), root.destination ? renamed[root.destination] : none);
  return take();
}

}  // namespace fusevec::plan
