// Segments are runs of a keyed scan, so the work is even however their sizes vary.

#include <fmt/core.h>

#include "ops/matrix.hpp"
#include "ops/operator.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// For each element: its segment, and whether it is that segment's first or last.
struct Membership {
  Length count;
  Ref segment;
  Ref heads;  // also each element that belongs to no segment
  Ref tails;  // `segment` is below `count` there, even on bad input
};

Membership by_width(const Ref& width, const Length& length, std::string_view name) {
  const Rows rows = rows_of(length, width, name);
  const Ref position = make_position(length);
  const Ref segment = position / rows.width;
  const Ref column = position % rows.width;
  Ref tails = equals(column, rows.width - integer_literal(1));
  if (rows.count.device) tails = tails & below(segment, rows.count.device);
  return {rows.count, segment, equals(column, integer_literal(0)), tails};
}

Membership by_offsets(const Ref& offsets, const Length& length, std::string_view name) {
  const Length ends = length_of(offsets);
  if (ends.bound == 0) {
    throw ShapeError(fmt::format("{}: there are 0 offsets; pass one more than the number of segments", name));
  }
  const Ref zero = integer_literal(0);
  const Ref one = integer_literal(1);
  const Ref some = ends.device ? below(zero, ends.device) : bool_literal(true);
  const Length count =
      bounded_length(guarded(length_value(ends) - one, some, zero, zero, FaultKind::NoOffsets),
                     ends.bound - 1, ends.inherited);
  const Ref position = make_position(length);
  const Ref segment = make_locate(offsets, length_value(count), position);
  const Ref begin = convert(make_read(offsets, segment, some), Type::I64);
  const Ref end = convert(make_read(offsets, smaller(segment + one, length_value(count)), some), Type::I64);
  return {count, segment, at_most(position, begin) | at_most(end, position),
          at_most(begin, position) & equals(position + one, end)};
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

Fields store_at_tails(Fields totals, const Membership& members, bool zeroed) {
  return for_fields(std::move(totals), [&](const Ref& field) {
    const Type type = type_of(field);
    Ref base = zeroed ? make_broadcast(zero_literal(type), members.count, "reduce_segments")
                      : make_undefined(type, members.count);
    return make_scatter(std::move(base), members.segment, field, members.tails, ScatterOp::Assign);
  });
}

}  // namespace

Fields reduce_segments(Fields x, Segments segments, Fields init, Callable op) {
  constexpr std::string_view name = "reduce_segments";
  const Length length = conform(x, name);
  const Operator combine(op, x, name);
  const Membership members =
      is_array(segments) ? by_offsets(segments, length, name) : by_width(segments, length, name);
  const Fields running = running_totals(combine, members.heads, x, length);
  const bool opaque = combine.recognised().empty();
  if (!is_array(segments)) {
    Fields totals = combine(init, running);
    // The operator may loop, and must do so only for totals that are kept.
    if (opaque) totals = choose(members.tails, std::move(totals), running);
    return store_at_tails(std::move(totals), members, false);
  }
  // Bad offsets can leave a total unwritten, which an opaque operator might use as an index.
  const Fields totals = store_at_tails(running, members, opaque);
  return choose(checked_occupancy(segments, members.count, length), combine(init, totals), init);
}

Fields inclusive_scan_segments(Fields x, Segments segments, Callable op) {
  constexpr std::string_view name = "inclusive_scan_segments";
  const Length length = conform(x, name);
  const Operator combine(op, x, name);
  if (!is_array(segments)) return running_totals(combine, by_width(segments, length, name).heads, x, length);
  const Membership members = by_offsets(segments, length, name);
  // The heads depend on this reduction so that it runs, and reports bad offsets that no element lies near.
  const Ref occupied = any(checked_occupancy(segments, members.count, length));
  return running_totals(combine, members.heads | negation(occupied), x, length);
}

}  // namespace fusevec::detail
