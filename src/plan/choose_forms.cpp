#include "plan/choose_forms.hpp"

#include <map>
#include <set>

#include "plan/rewriter.hpp"

namespace fusevec::plan {
namespace {

using graph::Preference;

// More than these from one array cost more than its sort.
constexpr std::size_t most_selections = 4;

bool prefers(const Term& term, Preference preference) {
  return term.kind() == Kind::Either && static_cast<Preference>(term.header.detail) == preference;
}

/// The keys of the radix sorts that had better run in full.
std::set<TermId> keys_to_sort(const Program& program) {
  const Table<TermId, bool> live = live_terms(program);
  std::set<TermId> keys;
  std::map<TermId, std::set<TermId>> selections;  // by key
  for (const TermId t : program.terms.keys()) {
    if (!live[t]) continue;
    if (program[t].kind() == Kind::RadixSort) keys.insert(program[t].source());
    if (!prefers(program[t], Preference::UnlessSorted)) continue;
    const auto either = program[t].as<operands::Either>();
    selections[either.radix_key].insert(either.selection);
    if (selections[either.radix_key].size() > most_selections) keys.insert(either.radix_key);
  }
  return keys;
}

}  // namespace

Program choose_forms(Program program, const Target& target) {
  if (!program.has(Kind::Either)) return program;
  const std::set<TermId> sorted = keys_to_sort(program);
  Rewriter out;
  std::size_t number = 0;
  return out.rewrite(program, [&](Term term) {
    const Term& old = program[TermId(number++)];
    if (term.kind() != Kind::Either) return out.add(std::move(term));
    const bool preferred = prefers(term, Preference::OnCpu)
                               ? target.is_cpu()
                               : !sorted.contains(old.as<operands::Either>().radix_key);
    const auto either = term.as<operands::Either>();
    return out.annotated(preferred ? either.preferred : either.otherwise, term.note);
  });
}

}  // namespace fusevec::plan
