#include "plan/push_filters.hpp"

#include <algorithm>

#include "plan/rewriter.hpp"

namespace fusevec::plan {
namespace {

class FilterPusher {
 public:
  Program run(const Program& program) {
    return out_.rewrite(
        program, [&](Term term) { return push(std::move(term)); },
        [&](TermId root) { return to_store(root); });
  }

 private:
  struct Facts {
    /// The term before a filter: `source` has its values where the mask of `filter`, a Compact, holds.
    TermId source, filter;
    bool follows_boundary = false;
  };

  TermId add(Term term) {
    const TermId id = out_.add(std::move(term));
    if (facts_.has(id)) return id;
    const Term& own = out_[id];
    const auto follows = [&](TermId operand) { return facts_[operand].follows_boundary; };
    Facts facts{.follows_boundary = own.has(graph::Boundary) ||
                                    std::any_of(own.operands.begin(), own.operands.end(), follows)};
    if (own.kind() == Kind::Compact) facts.source = own.source(), facts.filter = id;
    return facts_.add(facts);
  }

  TermId push(Term term) {
    for (TermId& operand : term.operands) {
      const Role role = role_of(out_.program(), term, operand);
      if (role == Role::Stored || role == Role::Base) operand = to_store(operand);
    }
    const bool is_noop = term.kind() == Kind::Broadcast && out_[term.source()].domain == term.domain;
    const TermId filter = is_noop || term.kind() == Kind::Afresh ? none : common_filter(term);
    if (!filter) return add(std::move(term));
    return is_elementwise(out_.program(), term) ? map_before(std::move(term), filter)
                                                : mask_by(std::move(term), filter);
  }

  bool is_single(TermId term) const {
    return !out_[out_[term].kind() == Kind::Broadcast ? out_[term].source() : term].domain;
  }

  bool keep_the_same(TermId a, TermId b) const {
    const auto first = out_[a].as<operands::Compact>(), second = out_[b].as<operands::Compact>();
    return out_[a].domain == out_[b].domain && first.mask == second.mask && first.rank == second.rank;
  }

  /// The filter that all of the term's arrays have passed through, as in `filter(a, m) * filter(b, m) + 1`.
  TermId common_filter(const Term& term) const {
    TermId filter;
    bool common = true;
    for_each_operand(out_.program(), term, [&](TermId operand, Role role) {
      if (role != Role::Same || is_single(operand)) return;
      const TermId own = facts_[operand].filter;
      if (!filter) filter = own;
      common = common && own && keep_the_same(own, filter);
    });
    return common ? filter : none;
  }

  /// The term over the filter's input.
  Term unfilter(Term term, TermId filter) {
    for (TermId& operand : term.operands) {
      if (role_of(out_.program(), term, operand) != Role::Same || !out_[operand].domain) continue;
      Term broadcast = out_[operand];
      broadcast.domain = out_[filter].walked;
      operand = is_single(operand) ? add(std::move(broadcast)) : facts_[operand].source;
    }
    return term;
  }

  /// The term stays as it is for readers that need its positions, and is noted as a filter of another.
  TermId map_before(Term term, TermId filter) {
    // In `reduce_by_key(k, x).second / sum(y)`, the keyed reduction should not have to wait for the sum.
    const bool waits = std::any_of(term.operands.begin(), term.operands.end(), [&](TermId operand) {
      return facts_[operand].follows_boundary && !facts_[operand].filter;
    });
    if (term.domain != out_[filter].domain || (waits && !is_filter(out_[filter])))
      return add(std::move(term));

    Term before = unfilter(term, filter);
    before.domain = out_[filter].walked;
    const TermId source = add(std::move(before)), result = add(std::move(term));
    facts_[result].source = source;
    facts_[result].filter = filter;
    return result;
  }

  /// `sort(filter(x, m) + 1)` needs its input in memory, which is `filter(x + 1, m)`.
  TermId to_store(TermId term) {
    const Facts facts = facts_[term];
    if (!facts.filter || facts.filter == term) return term;
    Term after = out_[facts.filter];
    after.header.type = out_[term].type();
    after.replace(after.source(), facts.source);
    return add(std::move(after));
  }

  /// A reduction, count, scatter or filter needs only the mask: `count(filter(a, m))` is `count(m && a)`.
  TermId mask_by(Term term, TermId filter) {
    const Kind kind = term.kind();
    const bool maskable = kind == Kind::Reduce || kind == Kind::Count ||
                          (is_filter(out_[filter]) && (kind == Kind::Scatter || is_filter(term)));
    if (!maskable) return add(std::move(term));

    const TermId mask = out_[filter].as<operands::Compact>().mask;
    term = unfilter(std::move(term), filter);
    if (kind == Kind::Reduce) {
      const auto reduction = term.as<operands::Reduction>();
      for (std::size_t k = 0; k < reduction.items.size(); ++k) {
        term.replace(reduction.items[k],
                     operation(Op::Select, {mask, reduction.items[k], reduction.identity[k]}));
      }
    } else {
      const TermId& own = kind == Kind::Count     ? term.source()
                          : kind == Kind::Scatter ? term.as<operands::Scatter>().mask
                                                  : term.as<operands::Compact>().mask;
      term.replace(own, operation(Op::And, {mask, own}));
    }
    return add(std::move(term));
  }

  TermId operation(Op op, std::vector<TermId> operands) {
    const TermId id = out_.operation(op, std::move(operands));
    return facts_.has(id) ? id : add(out_[id]);
  }

  Rewriter out_;
  Table<TermId, Facts> facts_;
};

}  // namespace

Program push_filters(Program program) {
  return program.has(Kind::Compact) ? FilterPusher().run(program) : std::move(program);
}

}  // namespace fusevec::plan
