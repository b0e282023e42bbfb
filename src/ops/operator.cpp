#include "ops/operator.hpp"

#include "graph/monoid.hpp"
#include "graph/trace.hpp"

namespace fusevec::ops {
namespace {

Fields rest(const Fields& fields) { return part(fields, 1, fields.size() - 1); }

std::vector<Op> recognise(Callable op, const Fields& like) {
  const Trace trace;
  const Fields left = trace.parameters(like);
  const Fields right = trace.parameters(like);
  const Fields body = call(op, joined(left, right));
  std::vector<Op> found;
  for (std::size_t i = 0; i < like.size(); ++i) {
    const std::optional<Op> known = recognise_operator(body[i], left[i], right[i]);
    if (!known) return {};
    found.push_back(*known);
  }
  return found;
}

Monoid fieldwise(const std::vector<Op>& each, const Fields& like) {
  Fields identity;
  for (std::size_t i = 0; i < each.size(); ++i) identity.push_back(identity_of(each[i], type_of(like[i])));
  const auto combine = [each](const Fields& earlier, const Fields& later) {
    Fields combined;
    for (std::size_t i = 0; i < each.size(); ++i)
      combined.push_back(detail::apply(each[i], earlier[i], later[i]));
    return combined;
  };
  return {std::move(identity), combine, true};
}

// The Select also keeps the operator's faults and loops away from padding.
Monoid with_valid_flag(Callable op, const Fields& like) {
  const auto combine = [op](const Fields& earlier, const Fields& later) {
    const Fields both = call(op, joined(rest(earlier), rest(later)));
    const Fields either = choose(earlier[0], rest(earlier), rest(later));
    return joined({earlier[0] | later[0]}, choose(earlier[0] & later[0], both, either));
  };
  return {joined({bool_literal(false)}, zeros_like(like)), combine};
}

TracedMonoid trace_monoid(const Trace& trace, const Monoid& monoid) {
  const Fields earlier = trace.parameters(monoid.identity);
  const Fields later = trace.parameters(monoid.identity);
  return {trace, monoid.identity, joined(earlier, later), monoid.combine(earlier, later), monoid.commutative};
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

Fields reduce_by(const Monoid& monoid, Fields x, const Length& length, std::string_view name) {
  const Trace trace;
  return make_reduce(broadcast(std::move(x), length, name), trace_monoid(trace, monoid), name);
}

ScanResults scan_by(const Monoid& monoid, Fields x, const Length& length, std::string_view name) {
  const Trace trace;
  return make_scan(broadcast(std::move(x), length, name), trace_monoid(trace, monoid), name);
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
    : op_(op),
      recognised_(recognise(op, like)),
      monoid_(recognised_.empty() ? with_valid_flag(op, like) : fieldwise(recognised_, like)),
      name_(name) {}

Operator::Operator(Op op, Type type, std::string_view name)
    : recognised_{op}, monoid_(fieldwise(recognised_, {zero_literal(type)})), name_(name) {}

Fields Operator::operator()(const Fields& earlier, const Fields& later) const {
  return recognised_.empty() ? call_at_each(op_, earlier, later, name_) : monoid_.combine(earlier, later);
}

Fields Operator::state_of(const Fields& elements) const {
  return recognised_.empty() ? joined({bool_literal(true)}, elements) : elements;
}

Fields Operator::elements_of(const Fields& state) const { return recognised_.empty() ? rest(state) : state; }

Fields Operator::after(const Fields& init, const Fields& state) const {
  Fields combined = (*this)(init, elements_of(state));
  return recognised_.empty() ? choose(state[0], std::move(combined), init) : combined;
}

ScanResults scan_runs(const Operator& op, const Ref& heads, const Fields& values, const Length& length) {
  return scan_by(segmented(op.monoid(), type_of(heads)), joined({heads}, op.state_of(values)), length,
                 op.name());
}

Fields run_state(const Fields& scanned) { return rest(scanned); }

Fields running_totals(const Operator& op, const Ref& heads, const Fields& values, const Length& length) {
  return op.elements_of(run_state(scan_runs(op, heads, values, length).inclusive));
}

}  // namespace fusevec::ops
