#include "plan/import_graph.hpp"

#include "plan/rewriter.hpp"

namespace fusevec::plan {
namespace {

using Entry = graph::Signature::Entry;

class Importer {
 public:
  Importer(const graph::Signature& signature, std::span<const graph::Node* const> notes)
      : signature_(signature), notes_(notes) {}

  Program run() {
    out_.set_functions(signature_.functions);
    const std::vector<EntryId> first_field = first_fields();
    auto operand = signature_.operands.begin();
    for (const Entry& entry : signature_.entries) {
      const EntryId id(term_of_.size());
      Term term{.header = entry.header, .origin = id, .number = entry.number, .donated = entry.donated};
      term.note = notes_.empty() ? nullptr : notes_[id.number()];
      if (entry.twin >= 0) {
        term_of_.push_back(out_.annotated(term_of_[entry.twin], term.note));
        continue;
      }
      for (int k = 0; k < entry.operand_count; ++k) term.operands.push_back(term_of_[*operand++]);
      if (entry.header.array) term.domain = domain_of(id);
      if (term.has(graph::WalksResults)) term.walked = domain_of(first_field[id.number()]);
      term_of_.push_back(add(std::move(term)));
    }
    for (const auto& root : signature_.roots)
      out_.add_root(term_of_[root.entry], root.destination < 0 ? none : term_of_[root.destination]);
    return out_.take();
  }

 private:
  /// A sort is no array, so its length is that of its results.
  std::vector<EntryId> first_fields() const {
    std::vector<EntryId> result(signature_.entries.size());
    std::size_t operand = 0;
    for (std::size_t i = 0; i < result.size(); operand += signature_.entries[i++].operand_count) {
      if (signature_.entries[i].header.kind != Kind::Field) continue;
      EntryId& first = result[signature_.operands[operand]];
      if (!first) first = EntryId(i);
    }
    return result;
  }

  DomainId domain_of(EntryId array) {
    const Entry& entry = signature_.entries[array.number()];
    if (entry.length_kind != LengthKind::Host)
      return out_.domain({array, term_of_[entry.length], entry.length_kind});
    TermId& length = host_lengths_[entry.length];
    if (!length)
      length = out_.add({.header = {Kind::Argument, Type::I64}, .origin = array, .is_bound = true});
    return out_.domain({array, length});
  }

  TermId length_of(TermId array) const { return out_.program().domains[out_[array].domain].length; }

  TermId add(Term term) {
    switch (term.kind()) {
      // Within `map(x, f)`, f's parameter is x at the position, so all that f computes from it is an array.
      case Kind::Element: return term.source();
      case Kind::Sorted: return out_.annotated(term.source(), term.note);
      case Kind::Either: return out_.add(std::move(term));
      // These read lengths other than that of what they walk, which must be operands to be planned for.
      case Kind::Neighbour: term.operands.push_back(out_.program().domains[term.domain].length); break;
      case Kind::ReduceSegments: term.operands.push_back(length_of(term.source())); break;
      case Kind::Merge: {
        const auto merge = term.as<operands::Merge>();
        term.operands.insert(term.operands.end(),
                             {length_of(merge.first.front()), length_of(merge.second.front())});
        break;
      }
      default: break;
    }
    if (is_elementwise(out_.program(), term)) {
      for_each_operand(out_.program(), term, [&](TermId operand, Role role) {
        if (role == Role::Same && !term.domain) term.domain = out_[operand].domain;
      });
    }
    return out_.add(std::move(term));
  }

  const graph::Signature& signature_;
  std::span<const graph::Node* const> notes_;
  Rewriter out_;
  std::vector<TermId> term_of_;  // by entry
  std::unordered_map<int, TermId> host_lengths_;
};

}  // namespace

Program import_graph(const graph::Signature& signature, std::span<const graph::Node* const> notes) {
  return Importer(signature, notes).run();
}

}  // namespace fusevec::plan
