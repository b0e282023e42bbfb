#include "ops/order.hpp"

#include "graph/monoid.hpp"
#include "graph/trace.hpp"

namespace fusevec::ops {

Order::Order(const detail::Ordering& ordering, const Fields& like, std::string_view name)
    : less_(ordering.less), descending_(ordering.descending), name_(name) {
  if (!less_ || like.size() != 1) return;
  const Trace trace;
  const Fields sides = trace.parameters(joined(like, like));
  if (const auto comparison = recognise_comparison(call(less_, sides).front(), sides[0], sides[1])) {
    less_ = {};
    descending_ = comparison == Op::Greater;
  }
}

std::optional<FieldOrder> Order::by_fields(const Fields& like) const {
  if (!less_) {
    FieldOrder all;
    for (std::size_t field = 0; field < like.size(); ++field) all.steps.push_back({field, descending_});
    return all;
  }
  const Trace trace;
  const Fields a = trace.parameters(like), b = trace.parameters(like);
  std::optional<FieldOrder> found = recognise_order(call(less_, joined(a, b)).front(), a, b);
  return found && !found->holds_for_ties ? found : std::nullopt;
}

Ref Order::before(const Fields& a, const Fields& b) const {
  if (less_) return call_at_each(less_, a, b, name_).front();
  return lexicographic(a, b, [this](const Ref& x, const Ref& y) {
    if (!is_float(type_of(x))) return detail::apply(descending_ ? Op::Greater : Op::Less, x, y);
    return negation(detail::apply(descending_ ? Op::LessEqual : Op::GreaterEqual, x, y) |
                    detail::apply(Op::IsNan, x));
  });
}

Ref lexicographic(const Fields& a, const Fields& b,
                  const std::function<Ref(const Ref&, const Ref&)>& before) {
  Ref result = before(a.back(), b.back());
  for (std::size_t i = a.size() - 1; i-- > 0;)
    result = before(a[i], b[i]) | (negation(before(b[i], a[i])) & result);
  return result;
}

}  // namespace fusevec::ops
