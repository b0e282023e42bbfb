#include "ops/operator.hpp"

#include <algorithm>

#include "graph/monoid.hpp"
#include "graph/trace.hpp"
#include "ops/derivatives.hpp"

namespace fusevec::ops {
namespace {

Fields rest(const Fields& fields) { return part(fields, 1, fields.size() - 1); }

Fields converted(Fields fields, const std::vector<Type>& types) {
  for (std::size_t i = 0; i < fields.size(); ++i) fields[i] = convert(std::move(fields[i]), types[i]);
  return fields;
}

std::vector<std::optional<Op>> recognise(Callable op, const Fields& like) {
  const Trace trace;
  const Fields left = trace.parameters(like);
  const Fields right = trace.parameters(like);
  const Fields body = call(op, joined(left, right));
  std::vector<std::optional<Op>> found(like.size());
  for (std::size_t i = 0; i < like.size(); ++i) found[i] = recognise_operator(body[i], left[i], right[i]);
  return found;
}

// The Select also keeps the operator's faults and loops away from padding.
Monoid with_valid_flag(const Combine& op, const Fields& like) {
  const auto combine = [op](const Fields& earlier, const Fields& later) {
    const Fields both = op(rest(earlier), rest(later));
    const Fields either = choose(earlier[0], rest(earlier), rest(later));
    return joined({earlier[0] | later[0]}, choose(earlier[0] & later[0], both, either));
  };
  return {joined({bool_literal(false)}, zeros_like(like)), combine};
}

// Puts a field of `head_type` before the others. It flags or counts the heads of runs, and where it is not
// zero the others start afresh.
Monoid segmented(const Monoid& inner, Type head_type) {
  const auto combine = [values = inner.combine, head_type](const Fields& earlier, const Fields& later) {
    const Ref heads = head_type == Type::Bool ? earlier[0] | later[0] : earlier[0] + later[0];
    return joined({heads},
                  choose(convert(later[0], Type::Bool), rest(later), values(rest(earlier), rest(later))));
  };
  return {joined({zero_literal(head_type)}, inner.identity), combine};
}

}  // namespace

Monoid fieldwise(const std::vector<Op>& each, const Fields& like) {
  Fields identity;
  for (std::size_t i = 0; i < each.size(); ++i) identity.push_back(identity_of(each[i], type_of(like[i])));
  const auto combine = [each](const Fields& earlier, const Fields& later) {
    Fields combined;
    for (std::size_t i = 0; i < each.size(); ++i)
      combined.push_back(detail::apply(each[i], earlier[i], later[i]));
    return combined;
  };
  return {std::move(identity), combine, true, each};
}

TracedMonoid trace_monoid(const Trace& trace, const Monoid& monoid) {
  const Fields earlier = trace.parameters(monoid.identity);
  const Fields later = trace.parameters(monoid.identity);
  return {trace, monoid.identity, joined(earlier, later), monoid.combine(earlier, later), monoid.commutative};
}

Fields reduce_by(const Monoid& monoid, Fields x, const Length& length, std::string_view name) {
  const Trace trace;
  return make_reduce(broadcast(std::move(x), length, name), trace_monoid(trace, monoid), name);
}

ScanResults scan_by(const Monoid& monoid, Fields x, const Length& length, std::string_view name) {
  x = broadcast(std::move(x), length, name);
  ScanResults scan = [&] {
    const Trace trace;
    return make_scan(x, trace_monoid(trace, monoid), name);
  }();
  return needs_derivative(x) ? differentiable_scan(monoid.each, {}, x, std::move(scan), 0) : scan;
}

Fields reduce_segments_by(const Monoid& monoid, Fields x, const Length& length, Ref offsets,
                          const Length& count, std::string_view name) {
  const Trace trace;
  return make_reduce_segments(broadcast(std::move(x), length, name), trace_monoid(trace, monoid),
                              std::move(offsets), count, name);
}

Ref reduce_by(Op op, Ref x, std::string_view name) {
  return reduce_by(fieldwise({op}, {x}), {x}, length_of(x), name).front();
}

Operator::Operator(Callable op, const Fields& like, std::string_view name)
    : Operator(op, like, recognise(op, like), name) {}

Operator::Operator(Op op, Type type, std::string_view name)
    : Operator({}, {zero_literal(type)}, {op}, name) {}

Operator::Operator(Callable op, const Fields& like, const std::vector<std::optional<Op>>& each,
                   std::string_view name)
    : of_fields_(each), name_(name) {
  for (std::size_t i = 0; i < like.size(); ++i) {
    const Type type = type_of(like[i]);
    element_types_.push_back(type);
    state_types_.push_back(is_half(type) && (each[i] == Op::Add || each[i] == Op::Multiply) ? Type::F32
                                                                                            : type);
    if (const std::optional<Op> known = each[i]) recognised_.push_back(*known);
  }
  Fields zeros(like.size());
  std::transform(state_types_.begin(), state_types_.end(), zeros.begin(), zero_literal);
  if (recognised_.size() == like.size()) {
    monoid_ = fieldwise(recognised_, zeros);
    combine_ = monoid_.combine;
    return;
  }
  recognised_.clear();
  combine_ = [op, each, types = element_types_](const Fields& earlier, const Fields& later) {
    Fields combined = call(op, joined(converted(earlier, types), converted(later, types)));
    for (std::size_t i = 0; i < types.size(); ++i) {
      const std::optional<Op> known = each[i];
      if (known && type_of(earlier[i]) != types[i]) combined[i] = operation(*known, earlier[i], later[i]);
    }
    return combined;
  };
  monoid_ = with_valid_flag(combine_, zeros);
}

std::optional<FieldOrder> Operator::pick_order(const Fields& apart) const {
  const Trace trace;
  const Fields like = rest(monoid_.identity), earlier = trace.parameters(like),
               later = trace.parameters(like);
  Fields picked = combine_(earlier, later);
  for (std::size_t k = 0; k < picked.size(); ++k) {
    if (apart[k]) picked[k] = {};
  }
  return recognise_pick(picked, earlier, later);
}

Fields Operator::state_of(const Fields& elements) const {
  Fields fields = converted(elements, state_types_);
  return recognised_.empty() ? joined({bool_literal(true)}, fields) : fields;
}

Fields Operator::elements_of(const Fields& state) const {
  return converted(recognised_.empty() ? rest(state) : state, element_types_);
}

Fields Operator::after(const Fields& init, const Fields& state) const {
  const Fields start = converted(init, state_types_);
  if (!recognised_.empty()) return elements_of(combine_(start, state));
  const auto combine = [&](const Fields& sides) {
    return combine_(part(sides, 0, init.size()), part(sides, init.size(), init.size()));
  };
  return choose(state[0], converted(at_each(joined(start, rest(state)), combine, name_), element_types_),
                init);
}

ScanResults scan_runs(const Operator& op, const Ref& heads, const Fields& values, const Length& length) {
  const Fields items = broadcast(op.state_of(values), length, op.name());
  ScanResults scan =
      scan_by(segmented(op.monoid(), type_of(heads)), joined({heads}, items), length, op.name());
  if (!needs_derivative(items)) return scan;
  return differentiable_scan(op.recognised(), convert(heads, Type::Bool), items, std::move(scan), 1);
}

Fields run_state(const Fields& scanned) { return rest(scanned); }

Fields running_totals(const Operator& op, const Ref& heads, const Fields& values, const Length& length) {
  return op.elements_of(run_state(scan_runs(op, heads, values, length).inclusive));
}

}  // namespace fusevec::ops
