// The traced body is evaluated on what is known of how each field of `a` relates to that of `b`. A field
// comes next in the order if its relation alone then decides, both ways.

#include "graph/field_order.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "graph/constant.hpp"

namespace fusevec::graph {
namespace {

constexpr int deepest = 400;

enum class Relation : std::uint8_t { Unknown, Less, Equal, Greater };
using Relations = std::vector<Relation>;

struct Known {
  enum class Is : std::uint8_t { Unknown, False, True, OfA, OfB };

  Is is = Is::Unknown;
  std::size_t field = 0;

  bool is_field() const { return is == Is::OfA || is == Is::OfB; }
  bool operator==(const Known&) const = default;
};
using Is = Known::Is;

Known truth(bool value) { return {value ? Is::True : Is::False}; }

Known negated(Known x) { return x.is == Is::True || x.is == Is::False ? truth(x.is == Is::False) : Known{}; }

Known both(Known x, Known y) {
  if (x.is == Is::False || y.is == Is::False) return truth(false);
  return x.is == Is::True && y.is == Is::True ? x : Known{};
}

class Evaluator {
 public:
  Evaluator(const Fields& a, const Fields& b, const Relations& relations) : relations_(relations) {
    for (std::size_t field = 0; field < a.size(); ++field) {
      known_[&node(a[field])] = {Is::OfA, field};
      // Equal fields are one value.
      known_[&node(b[field])] = {relations[field] == Relation::Equal ? Is::OfA : Is::OfB, field};
    }
  }

  Known of(const Ref& x, int depth = 0) {
    if (const auto found = known_.find(&node(x)); found != known_.end()) return found->second;
    const Known result = depth < deepest ? compute(x, depth + 1) : Known{};
    return known_[&node(x)] = result;
  }

 private:
  Relation relation(Known x, Known y) const {
    if (!x.is_field() || !y.is_field() || x.field != y.field) return Relation::Unknown;
    const Relation own = relations_[x.field];
    if (own == Relation::Unknown || own == Relation::Equal) return own;
    if (x.is == y.is) return Relation::Equal;
    return (own == Relation::Less) == (x.is == Is::OfA) ? Relation::Less : Relation::Greater;
  }

  Known compute(const Ref& x, int depth) {
    const Node& own = node(x);
    if (own.header.kind == Kind::Literal && own.header.type == Type::Bool) return truth(own.bits != 0);
    if (own.header.kind == Kind::Broadcast) return of(own.operands.front(), depth);
    if (own.header.kind != Kind::Operation) return {};

    const Type type = own.header.type, from = type_of(own.operands.front());
    const Known first = of(own.operands.front(), depth), last = of(own.operands.back(), depth);
    const Relation between = relation(first, last);
    const auto holds_if = [&](std::initializer_list<Relation> some) {
      return between == Relation::Unknown ? Known{} : truth(is_any(between, some));
    };
    const auto first_if = [&](Relation wanted) {
      return between == Relation::Unknown || is_float(type) ? Known{} : between == wanted ? first : last;
    };
    switch (static_cast<Op>(own.header.detail)) {
      case Op::Cast: {
        const bool keeps_order =
            (is_half(from) && type == Type::F32) || (from == Type::Bool && is_integer(type));
        return keeps_order && first.is_field() ? first : Known{};
      }
      case Op::Not: return negated(first);
      case Op::And:
      case Op::BitAnd: return both(first, last);
      case Op::Or:
      case Op::BitOr: return negated(both(negated(first), negated(last)));
      case Op::Equal: return holds_if({Relation::Equal});
      case Op::NotEqual: return holds_if({Relation::Less, Relation::Greater});
      case Op::Less: return holds_if({Relation::Less});
      case Op::LessEqual: return holds_if({Relation::Less, Relation::Equal});
      case Op::Greater: return holds_if({Relation::Greater});
      case Op::GreaterEqual: return holds_if({Relation::Greater, Relation::Equal});
      case Op::Minimum: return first_if(Relation::Less);
      case Op::Maximum: return first_if(Relation::Greater);
      case Op::Select: {
        const Known chosen = of(own.operands[1], depth);
        if (first.is == Is::True) return chosen;
        return first.is == Is::False || chosen == last ? last : Known{};
      }
      default: return {};
    }
  }

  const Relations& relations_;
  std::unordered_map<const Node*, Known> known_;
};

/// Whether all that `results` can compute is seen by the Evaluator, so that no fault or loop is skipped.
bool only_operations(Fields results) {
  std::unordered_set<const Node*> seen;
  while (!results.empty()) {
    const Ref x = std::move(results.back());
    results.pop_back();
    if (!x || !seen.insert(&node(x)).second || is_host_number(x)) continue;
    if (!is_any(node(x).header.kind, {Kind::Operation, Kind::Broadcast, Kind::Parameter})) return false;
    results.insert(results.end(), node(x).operands.begin(), node(x).operands.end());
  }
  return true;
}

std::optional<FieldOrder> find_order(const Fields& like,
                                     const std::function<Known(const Relations&)>& verdict) {
  Relations relations(like.size());
  const auto decides = [&](std::size_t field) -> std::optional<FieldOrder::Step> {
    if (relations[field] != Relation::Unknown || is_complex(type_of(like[field]))) return std::nullopt;
    Relations trial = relations;
    trial[field] = Relation::Less;
    const Known if_less = verdict(trial);
    trial[field] = Relation::Greater;
    if (if_less.is == Is::Unknown || verdict(trial) != negated(if_less)) return std::nullopt;
    return FieldOrder::Step{field, if_less.is == Is::False};
  };

  FieldOrder order;
  Known for_ties;
  while (for_ties.is == Is::Unknown) {
    std::optional<FieldOrder::Step> step;
    for (std::size_t field = 0; field < like.size() && !step; ++field) step = decides(field);
    if (!step) return std::nullopt;
    order.steps.push_back(*step);
    relations[step->field] = Relation::Equal;
    for_ties = verdict(relations);
  }
  order.holds_for_ties = for_ties.is == Is::True;
  return order;
}

}  // namespace

std::optional<FieldOrder> recognise_order(const Ref& verdict, const Fields& a, const Fields& b) {
  if (!only_operations({verdict})) return std::nullopt;
  return find_order(a, [&](const Relations& relations) {
    const Known result = Evaluator(a, b, relations).of(verdict);
    return result.is_field() ? Known{} : result;
  });
}

std::optional<FieldOrder> recognise_pick(const Fields& picked, const Fields& a, const Fields& b) {
  if (!only_operations(picked)) return std::nullopt;
  return find_order(a, [&](const Relations& relations) {
    Evaluator evaluator(a, b, relations);
    bool of_a = true, of_b = true;
    for (std::size_t field = 0; field < picked.size(); ++field) {
      if (!picked[field]) continue;
      const Known own = evaluator.of(picked[field]);
      of_a &= own == evaluator.of(a[field]);
      of_b &= own == evaluator.of(b[field]);
    }
    return of_a || of_b ? truth(of_a) : Known{};
  });
}

}  // namespace fusevec::graph
