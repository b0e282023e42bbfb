#include <fmt/core.h>

#include "ops/matrix.hpp"
#include "ops/operator.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

Length count_segments(const Ref& offsets, std::string_view name) {
  const Length ends = length_of(offsets);
  if (ends.bound == 0) {
    throw ShapeError(fmt::format("{}: there are 0 offsets; pass one more than the number of segments", name));
  }
  const Ref zero = integer_literal(0);
  const Ref some = ends.device ? below(zero, ends.device) : bool_literal(true);
  return bounded_length(
      guarded(length_value(ends) - integer_literal(1), some, zero, zero, FaultKind::NoOffsets),
      ends.bound - 1, ends.inherited);
}

/// The first element of each segment, and each element that belongs to none.
Ref segment_heads(const Ref& offsets, const Length& count, const Length& length) {
  const Length ends = length_of(offsets);
  const Ref some = ends.device ? below(integer_literal(0), ends.device) : bool_literal(true);
  const Ref position = make_position(length);
  const Ref segment = make_locate(offsets, length_value(count), position);
  const Ref next = smaller(segment + integer_literal(1), length_value(count));
  const Ref begin = convert(make_read(offsets, segment, some), Type::I64);
  const Ref end = convert(make_read(offsets, next, some), Type::I64);
  return at_most(position, begin) | at_most(end, position);
}

/// For each segment, whether it has elements: false, with a fault, where its offsets are bad.
Ref checked_occupancy(const Ref& offsets, const Length& count, const Length& length) {
  const auto from = [&](Index first) {
    return convert(make_view(offsets, integer_literal(first), integer_literal(1), count), Type::I64);
  };
  const Ref begin = from(0);
  const Ref end = from(1);
  const Ref n = length_value(length);
  const Ref begin_ok = in_closed_range(begin, n);
  const Ref rising = make_check(below(begin, end), at_most(begin, end), end, begin, FaultKind::OffsetFalls);
  return guarded(rising, begin_ok & in_closed_range(end, n), choose(begin_ok, end, begin), n,
                 FaultKind::OffsetRange);
}

}  // namespace

Fields reduce_segments(Fields x, Segments segments, Fields init, Callable op) {
  constexpr std::string_view name = "reduce_segments";
  const Length length = conform(x, name);
  const Operator combine(op, x, name);
  const auto totals = [&](Ref offsets, const Length& count) {
    return combine.after(init, reduce_segments_by(combine.monoid(), combine.state_of(x), length,
                                                  std::move(offsets), count, name));
  };
  if (is_array(segments)) {
    const Length count = count_segments(segments, name);
    return choose(checked_occupancy(segments, count, length), totals(convert(segments, Type::I64), count),
                  init);
  }
  const Rows rows = rows_of(length, segments, name);
  const Length ends = bounded_length(length_value(rows.count) + integer_literal(1),
                                     std::min(rows.count.bound + 1, max_length), rows.count.inherited);
  return totals(make_position(ends) * rows.width, rows.count);
}

Fields inclusive_scan_segments(Fields x, Segments segments, Callable op) {
  constexpr std::string_view name = "inclusive_scan_segments";
  const Length length = conform(x, name);
  const Operator combine(op, x, name);
  if (!is_array(segments)) {
    const Ref column = make_position(length) % rows_of(length, segments, name).width;
    return running_totals(combine, equals(column, integer_literal(0)), x, length);
  }
  const Length count = count_segments(segments, name);
  // The heads depend on this reduction so that it runs, and reports bad offsets that no element lies near.
  const Ref occupied = any(checked_occupancy(segments, count, length));
  return running_totals(combine, segment_heads(segments, count, length) | negation(occupied), x, length);
}

}  // namespace fusevec::detail
