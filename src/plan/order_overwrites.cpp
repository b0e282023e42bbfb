#include "plan/order_overwrites.hpp"

#include <set>

namespace fusevec::plan {
namespace {

/// What a term reads of the memory that scatters in place may overwrite. The scatters of a record's fields
/// overwrite together, so in `v = scatter(v, i, swapped(v[j]))` every field's base counts for each.
struct Reads {
  bool donated = false;         ///< An input that a result replaces, or a slice of one.
  std::uint64_t scattered = 0;  ///< The results of other scatters, by `bit_of` their domain.
};

/// Domains that share a bit only cost a needless store.
std::uint64_t bit_of(DomainId domain) { return std::uint64_t{1} << domain.number() % 64; }

Table<TermId, Reads> find_reads(const Program& program) {
  std::set<std::uint64_t> donated;
  for (const Term& term : program.terms) {
    if (term.donated) donated.insert(term.number);
  }
  Table<TermId, Reads> reads;
  for (const Term& term : program.terms) {
    Reads own{term.kind() == Kind::Buffer && donated.contains(term.number)};
    if (term.kind() == Kind::Scatter && program[term.as<operands::Scatter>().base].kind() != Kind::Undefined)
      own.scattered = bit_of(term.domain);
    // `sum(v)` is complete before the scatter starts. `inclusive_scan(v)` could share its kernel.
    if (!term.has(graph::Boundary) || term.has(graph::HasEpilogue) || term.has(graph::Along)) {
      for (const TermId operand : term.operands)
        own = {own.donated || reads[operand].donated, own.scattered | reads[operand].scattered};
    }
    reads.add(own);
  }
  return reads;
}

}  // namespace

Overwrites order_overwrites(const Program& program, const Uses& uses) {
  const Table<TermId, Reads> reads = find_reads(program);
  Overwrites overwrites;
  for (const TermId t : program.terms.keys()) {
    const Term& term = program[t];
    if (!uses[t].live || !aims_in_place(program, term)) continue;
    const auto scatter = term.as<operands::Scatter>();
    // In `v = scatter(v, i + 1, v[j])` the indices cannot change under the scatter, and stay inlined.
    for (const TermId operand : {scatter.index, scatter.value, scatter.mask}) {
      const bool reads_base = program[scatter.base].donated
                                  ? reads[operand].donated
                                  : (reads[operand].scattered & bit_of(term.domain)) != 0;
      if (reads_base) overwrites[t].push_back(operand);
    }
  }
  return overwrites;
}

}  // namespace fusevec::plan
