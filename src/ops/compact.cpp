// Operations that drop, split or multiply elements according to data.

#include "ops/expansion.hpp"
#include "ops/operator.hpp"
#include "ops/shapes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// Makes both flat. Two shapes above rank 1 must be equal, since their elements are paired in order.
void flatten_both(Fields& x, Ref& other, std::string_view name) {
  if (!node(x.front()).shape && !node(other).shape) return;
  const Form a = form_of(x.front()), b = form_of(other);
  const int first = a.length.device || b.length.device ? 1 : 0;
  const bool differ = a.rank() > 1 && b.rank() > 1 ? !std::equal(a.extents.begin() + first, a.extents.end(),
                                                                 b.extents.begin() + first, b.extents.end())
                                                   : first == 0 && a.length.bound != b.length.bound;
  if (differ) refuse_shapes(name, a, b, "must be equal; to work on whole rows, pass an fv::axis");
  x = flatten(std::move(x));
  other = flatten({std::move(other)}).front();
}

}  // namespace

Fields filter(Fields x, Ref mask) {
  flatten_both(x, mask, "filter");
  conform(x, mask, "filter");
  const Length kept = checked_length(count(mask), "filter");
  return for_fields(std::move(x), [&](Ref field) { return make_compact(std::move(field), mask, {}, kept); });
}

Ref nonzero(Ref mask) {
  if (rank_of(mask) > 1) refuse_rank(mask, "nonzero");
  return filter({make_position(length_of(mask))}, mask).front();
}

std::pair<Fields, Ref> partition(Fields x, Ref mask) {
  constexpr std::string_view name = "partition";
  const Length length = conform(x, mask, name);
  const Type counter = counter_type(length);
  const Ref total = count(mask);
  const ScanResults scan =
      scan_by(Operator(Op::Add, counter, name).monoid(), {convert(mask, counter)}, length, name);
  const Ref earlier = convert(scan.exclusive.front(), Type::I64);
  const Ref target = choose(mask, earlier, total + (make_position(length) - earlier));
  const Ref always = make_broadcast(bool_literal(true), length, name);
  const auto place = [&](const Ref& field) {
    return make_scatter(make_undefined(type_of(field), length), target, field, always, ScatterOp::Assign);
  };
  return {for_fields(std::move(x), place), total};
}

Fields repeat_each(Fields x, Ref counts) {
  constexpr std::string_view name = "repeat";
  flatten_both(x, counts, name);
  conform(x, counts, name);
  counts = convert(std::move(counts), Type::I64);
  const Ref zero = integer_literal(0);
  const Ref times = guarded(counts, in_closed_range(counts, integer_literal(max_length)), counts, zero,
                            FaultKind::RepeatCount);
  const Expansion expansion(times, name);
  const Ref position = make_position(checked_length(expansion.total, name));
  return read(std::move(x), expansion.sources(position), bool_literal(true));
}

}  // namespace fusevec::detail
