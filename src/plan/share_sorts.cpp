#include "plan/share_sorts.hpp"

#include <map>
#include <set>

#include "plan/rewriter.hpp"

namespace fusevec::plan {
namespace {

bool is_position(const Program& program, TermId term) {
  if (program[term].is(Op::Cast) && program[term].type() == Type::U32) term = program[term].source();
  return program[term].kind() == Kind::Position;
}

class SortSharer {
 public:
  explicit SortSharer(const Program& program) : old_(program), live_(live_terms(program)) {
    for (const TermId t : old_.terms.keys()) {
      const Term& sort = old_[t];
      if (live_[t] && sort.kind() == Kind::RadixSort && sort.field(1) && live_[sort.field(1)])
        values_[sort.source()].insert(sort.operands.back());
    }
  }

  Program run() {
    return out_.rewrite(old_, [&](Term term) { return renamed_[renamed_.add(rewritten(std::move(term)))]; });
  }

 private:
  bool is_shared_field(const Term& term) const {
    if (term.kind() != Kind::Field) return false;
    const Term& sort = old_[term.source()];
    return sort.kind() == Kind::RadixSort && sort.has(graph::FewRows);
  }

  TermId rewritten(Term term) {
    const TermId t = renamed_.next();
    if (!live_[t] || !is_shared_field(old_[t])) return out_.add(std::move(term));
    const Term& old_sort = old_[old_[t].source()];
    const std::set<TermId>& values = values_[old_sort.source()];
    const bool is_key = term.header.detail == 0;
    // Values that come later may depend on the result, as in `sort_by_key(k, sort(k) + 1)`.
    const bool rides =
        values.size() == 1 && !is_position(old_, *values.begin()) && *values.begin() < first_use(old_sort);

    Term sort = out_[term.source()];
    sort.operands.resize(1);
    if (!values.empty())
      sort.operands.push_back(rides ? renamed_[*values.begin()] : out_.literal(Type::U32, 0));
    sort.header.fields = static_cast<std::uint16_t>(sort.operands.size());
    term.operands = {out_.add(std::move(sort))};
    if (is_key || rides) return out_.add(std::move(term));

    const Type type = std::exchange(term.header.type, Type::U32);
    const TermId unsorted = old_sort.operands.back(), positions = out_.add(std::move(term));
    return is_position(old_, unsorted) ? out_.cast(positions, type) : gathered(renamed_[unsorted], positions);
  }

  TermId first_use(const Term& sort) {
    return first_uses_.try_emplace(sort.source(), renamed_.next()).first->second;
  }

  TermId gathered(TermId x, TermId positions) {
    return out_.add({{Kind::Read, out_[x].type(), graph::AtMostOnce, true},
                     {x, out_.cast(positions, Type::I64), out_.literal(Type::Bool, 1)},
                     out_[positions].domain});
  }

  const Program& old_;
  Table<TermId, bool> live_;
  std::map<TermId, std::set<TermId>> values_;  // that are sorted by each key
  std::map<TermId, TermId> first_uses_;        // by key
  Table<TermId, TermId> renamed_;
  Rewriter out_;
};

}  // namespace

Program share_sorts(Program program) {
  return program.has(Kind::RadixSort) ? SortSharer(program).run() : std::move(program);
}

}  // namespace fusevec::plan
