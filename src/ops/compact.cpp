// Operations that drop, split or multiply elements according to data.

#include "ops/operator.hpp"

namespace fusevec::detail {

using namespace ops;

Fields filter(Fields x, Ref mask) {
  conform(x, mask, "filter");
  const Length kept = checked_length(count(mask), "filter");
  return for_fields(std::move(x), [&](Ref field) { return make_compact(std::move(field), mask, {}, kept); });
}

Ref nonzero(Ref mask) { return filter({make_position(length_of(mask))}, mask).front(); }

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
  const Length length = conform(x, counts, name);
  counts = convert(std::move(counts), Type::I64);
  const Ref zero = integer_literal(0);
  const Ref times = guarded(counts, in_closed_range(counts, integer_literal(max_length)), counts, zero,
                            FaultKind::RepeatCount);
  // The sum stops just past the limit, where a plain one could wrap round to a length that looks right.
  const auto add = [](const Fields& a, const Fields& b) {
    return Fields{smaller(a[0] + b[0], integer_literal(max_length + 1))};
  };
  const ScanResults offsets = scan_by({{zero}, add, true}, {times}, length, name);
  const Ref position = make_position(checked_length(offsets.totals.front(), name));
  return read(std::move(x), make_locate(offsets.exclusive.front(), length_value(length), position),
              bool_literal(true));
}

}  // namespace fusevec::detail
