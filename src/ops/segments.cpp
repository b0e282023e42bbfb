#include <fmt/core.h>

#include "fusevec/detail/keys.hpp"
#include "ops/key_codes.hpp"
#include "ops/matrix.hpp"
#include "ops/order.hpp"
#include "ops/reducer.hpp"
#include "ops/scan_axes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

Length count_segments(const Ref& offsets, std::string_view name) {
  if (rank_of(offsets) > 1) refuse_rank(offsets, name);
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

/// At each element, the segment that it is in or after.
struct Located {
  Located(const Ref& offsets, const Length& count, const Length& length)
      : position(make_position(length)), segment(make_locate(offsets, length_value(count), position)) {
    const Length ends = length_of(offsets);
    const Ref some = ends.device ? below(integer_literal(0), ends.device) : bool_literal(true);
    const Ref next = smaller(segment + integer_literal(1), length_value(count));
    begin = convert(make_read(offsets, segment, some), Type::I64);
    end = convert(make_read(offsets, next, some), Type::I64);
  }

  /// The first element of each segment, and each element that belongs to none.
  Ref heads() const { return at_most(position, begin) | at_most(end, position); }
  Ref is_inside() const { return at_most(begin, position) & below(position, end); }

  Ref position, segment, begin, end;
};

/// `items` have the given length, and `offsets` are I64s.
Fields segment_totals(const Monoid& monoid, const Fields& items, const Length& length, const Ref& offsets,
                      const Length& count, std::string_view name) {
  Fields totals = reduce_segments_by(monoid, items, length, offsets, count, name);
  if (!needs_derivative(items)) return totals;
  const Located each(offsets, count, length);
  const auto spread = [each](const Ref& own) { return make_read(own, each.segment, each.is_inside()); };
  const auto sum = [&](const Ref& x) {
    return segment_totals(fieldwise({Op::Add}, {x}), {x}, length, offsets, count, name).front();
  };
  const auto product = [&](const Ref& x) {
    const Ref one = integer_literal(1), begin = make_view(offsets, integer_literal(0), one, count),
              last = make_view(offsets, one, one, count) - one;
    return make_read(running(Op::Multiply, each.heads(), x), last,
                     at_most(begin, last) & in_range(last, length_value(length)));
  };
  return differentiable_totals(monoid.each, items, std::move(totals), {spread, sum, product, Reach::Some});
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

/// A longer row would take a second kernel for the totals of its pieces.
bool shape_as_lines(Fields& x, const Rows& rows) {
  return host_integer(rows.width).value_or(0) <= long_line && shape_as_rows(x, rows);
}

/// Numbers that rise from each segment to the next. An element outside all has one to itself.
Ref segment_labels(const Ref& segments, const Length& length, std::string_view name) {
  const Ref position = make_position(length);
  if (!is_array(segments)) return position / rows_of(length, segments, name).width;
  const Length count = count_segments(segments, name);
  const Located each(segments, count, length);
  return choose(each.is_inside() & any(checked_occupancy(segments, count, length)), each.begin, position);
}

}  // namespace

std::pair<Fields, Fields> sort_segments(Fields x, Segments segments, Ordering order, std::string_view name) {
  const Length length = conform(x, name);
  if (!is_array(segments)) {
    if (const Rows rows = rows_of(length, segments, name); shape_as_rows(x, rows)) {
      const Ref starts = coordinate(form_of(x.front()), 0) * rows.width;
      return {flatten(sort(x, order, axis(1))),
              {flatten({argsort(x, order, axis(1))}).front() + flatten({starts}).front()}};
    }
  }
  const Ref labels = convert(segment_labels(segments, length, name), row_type(length));
  const Fields keys = for_fields(x, without_derivative);
  const std::optional<FieldOrder> by_fields = Order(order, x, name).by_fields(x);
  Ref positions;
  if (by_fields && by_fields->steps.size() < max_fields) {
    positions = argsort(joined({labels}, keys_in(*by_fields, keys)), {});
  } else {
    const Ref by_key = argsort(keys, order);
    positions = sort_by_key(guarded_read({labels}, by_key, length, 0), {by_key}, {}).second.front();
  }
  return {guarded_read(std::move(x), positions, length, 0), {positions}};
}

Fields reduce_segments(Fields x, Segments segments, Fields init, Callable op) {
  constexpr std::string_view name = "reduce_segments";
  const Length length = conform(x, name);
  const Operator combine(op, x, name);
  const auto totals = [&](const Ref& offsets, const Length& count) {
    return combine.after(init,
                         segment_totals(combine.monoid(), combine.state_of(x), length, offsets, count, name));
  };
  if (is_array(segments)) {
    const Length count = count_segments(segments, name);
    return choose(checked_occupancy(segments, count, length), totals(convert(segments, Type::I64), count),
                  init);
  }
  const Rows rows = rows_of(length, segments, name);
  if (shape_as_lines(x, rows)) {
    const Reducer reducer(x, {axis(1), false}, name);
    return reducer.finish(combine.after(init, reducer.by(combine.monoid(), combine.state_of(x))));
  }
  const Length ends = bounded_length(length_value(rows.count) + integer_literal(1),
                                     std::min(rows.count.bound + 1, max_length), rows.count.inherited);
  return totals(make_position(ends) * rows.width, rows.count);
}

Fields inclusive_scan_segments(Fields x, Segments segments, Callable op) {
  constexpr std::string_view name = "inclusive_scan_segments";
  const Length length = conform(x, name);
  const Operator combine(op, x, name);
  if (!is_array(segments)) {
    const Rows rows = rows_of(length, segments, name);
    if (shape_as_lines(x, rows)) {
      const Form form = form_of(x.front());
      return flatten(
          combine.elements_of(scan_lines(combine.monoid(), combine.state_of(x), form, 1, false, name)));
    }
    const Ref column = make_position(length) % rows.width;
    return running_totals(combine, equals(column, integer_literal(0)), x, length);
  }
  const Length count = count_segments(segments, name);
  // The heads depend on this reduction so that it runs, and reports bad offsets that no element lies near.
  const Ref occupied = any(checked_occupancy(segments, count, length));
  return running_totals(combine, Located(segments, count, length).heads() | negation(occupied), x, length);
}

}  // namespace fusevec::detail
