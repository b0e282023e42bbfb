#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "plan/program.hpp"

namespace fusevec::plan {

/// Builds a program, and derives each term's facts. Equal terms get one id, as do equal domains.
class Rewriter {
 public:
  const Program& program() const { return program_; }
  const Term& operator[](TermId term) const { return program_[term]; }

  /// It may give an operand instead, as for a Broadcast to the length that its array has.
  TermId add(Term term);
  /// `op` of arrays of one domain, or of single values.
  TermId operation(Op op, std::vector<TermId> operands);
  /// The array `x` as that type.
  TermId cast(TermId x, Type type);
  TermId literal(Type type, std::uint64_t bits) {
    return add({.header = {Kind::Literal, type}, .number = bits});
  }
  /// Gives `term` the note of another node that is equal to it, if that has a name.
  TermId annotated(TermId term, const graph::Node* note);
  /// The domain of `like.length`, which is added if it is new.
  DomainId domain(Domain like);
  void add_root(TermId term, TermId destination);
  void set_functions(std::vector<std::shared_ptr<const graph::TextFunction>> all) {
    program_.functions = std::move(all);
  }
  Program take() { return std::move(program_); }

  /// Copies `old`. `rule` gets each term, whose operands and domains are the new ones, and gives what stands
  /// for it. `root_rule` gets that for each root, and may put something else in its place.
  Program rewrite(const Program& old, const std::function<TermId(Term)>& rule,
                  const std::function<TermId(TermId)>& root_rule = std::identity{});

 private:
  void derive(Term& term) const;

  Program program_;
  std::unordered_map<TermId, DomainId> domains_;  // by length
  std::unordered_map<std::string, TermId> numbered_;
};

}  // namespace fusevec::plan
