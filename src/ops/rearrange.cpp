#include <fmt/core.h>

#include <algorithm>

#include "fusevec/detail/keys.hpp"
#include "ops/ranks.hpp"
#include "ops/shapes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// The length as a divisor. An empty array divides nothing, so any will do.
Ref divisor(const Length& length) { return larger(length_value(length), integer_literal(1)); }

/// Throws unless it would do for some length within the bound, and some value of an unknown end.
void check_slice(std::optional<Index> begin, std::optional<Index> end, const Length& length) {
  const Index first = begin.value_or(0);
  const Index last = end.value_or(length.bound);
  if (first >= 0 && first <= last && last <= length.bound) return;
  throw ShapeError(
      fmt::format("slice: [{}, {}) is not within an array of length {}{}; "
                  "slices never clamp, so keep 0 <= begin <= end <= length",
                  begin ? std::to_string(first) : "begin", end ? std::to_string(last) : "end",
                  length.device ? "at most " : "", length.bound));
}

/// The elements of a slice whose ends only a kernel can check.
Ref checked_count(const Ref& begin, const Ref& end, Index step, const Length& length) {
  const Ref n = length_value(length);
  const Ref count =
      step == 1 ? end - begin : (end - begin + integer_argument(step - 1)) / integer_argument(step);
  // The inner check counts only where the outer passes, and its limit is then a length.
  return guarded(guarded(count, in_closed_range(begin, end), begin, end, FaultKind::SliceBegin),
                 in_closed_range(end, n), end, n, FaultKind::SliceEnd);
}

}  // namespace

Fields gather(Fields x, Ref indices) {
  const Length length = conform(x, "gather");
  const Ref index = convert(std::move(indices), Type::I64);
  const Ref ok = index_fits(index, length);
  const Ref limit = length_value(length);
  // A few elements of a costly array are cheaper to compute on demand than all of it is to store.
  const bool few = is_array(index) && length_of(index).bound <= length.bound / 4;
  return for_fields(
      or_selected_element(read(x, index, ok, few ? AtMostOnce : 0), x, index, ok),
      [&](Ref field) { return make_check(std::move(field), ok, index, limit, FaultKind::ReadIndex); });
}

Fields slice(Fields x, Ref begin, Ref end, Index step) {
  if (step <= 0) {
    throw ValueError(
        fmt::format("slice: the step is {}; pass a positive one, and use reverse to go backwards", step));
  }
  step = std::min(step, max_length);
  const Length length = conform(x, "slice");
  const std::optional<Index> first = host_integer(begin);
  const std::optional<Index> last = host_integer(end);
  check_slice(first, last, length);

  const Index most = (last.value_or(length.bound) - first.value_or(0) + step - 1) / step;
  const Length size =
      first && last && !length.device
          ? Length{.bound = most}
          : bounded_length(checked_count(begin, end, step, length), most, length.inherited && !last);

  const Ref stride = step == 1 ? integer_literal(1) : integer_argument(step);
  const auto cut = [&](Ref field) {
    if (step == 1 && first && !size.device && node(field).header.kind == Kind::Buffer) {
      return make_buffer_slice(field, *first, size.bound);
    }
    return make_view(std::move(field), begin, stride, size);
  };
  return last ? or_selected_head(for_fields(x, cut), x, *last, cut) : for_fields(std::move(x), cut);
}

Fields head(Fields x, Index count) {
  if (count < 0) throw ShapeError(fmt::format("head: the count {} is negative; pass zero or more", count));
  const Form form = conform_shaped(x, "head");
  if (form.rank() <= 1 && !form.length.device)
    return slice(std::move(x), integer_literal(0), integer_argument(std::min(count, form.length.bound)), 1);
  const Form result = with_rows(at_most_of(form.rows(), count), form.extents, "head");
  const auto cut = [&](Ref field) {
    return make_view(std::move(field), integer_literal(0), integer_literal(1), result.length);
  };
  const Fields plain = for_fields(x, cut);
  return with_shape(form.rank() == 1 ? or_selected_head(plain, x, count, cut) : plain, result.extents);
}

Fields reverse(Fields x) {
  const Form form = conform_shaped(x, "reverse");
  const Ref last = length_value(form.length) - integer_literal(1), back = integer_literal(-1);
  return with_shape(
      for_fields(std::move(x),
                 [&](Ref field) { return make_view(std::move(field), last, back, form.length); }),
      form.extents);
}

Fields repeat(Fields x, Index times) {
  const Ref position = make_position(multiply_length(conform_flat(x, "repeat"), times, "repeat"));
  return read(std::move(x), position / integer_argument(std::max(times, Index{1})), bool_literal(true));
}

Fields tile(Fields x, Index times) {
  const Length length = conform(x, "tile");
  const Ref position = make_position(multiply_length(length, times, "tile"));
  return read(std::move(x), position % divisor(length), bool_literal(true));
}

Fields shift(Fields x, Index by, Fields fill) {
  const Length length = conform(x, "shift");
  if (by == 1) return choose(is_first(length), std::move(fill), neighbours(std::move(x), false));
  if (by == -1) return choose(is_last(length), std::move(fill), neighbours(std::move(x), true));
  const Ref source = make_position(length) - integer_argument(std::clamp(by, -max_length, max_length));
  const Ref inside = in_range(source, length_value(length));
  return choose(inside, read(std::move(x), source, inside, AtMostOnce), fill);
}

Fields rotate(Fields x, Index by) {
  const auto [extents, length] = conform_shaped(x, "rotate");
  const Ref n = divisor(length);
  const Ref source = make_position(length) + (integer_argument(by) % n + n) % n;
  return with_shape(
      read(std::move(x), choose(below(source, n), source, source - n), bool_literal(true), AtMostOnce),
      extents);
}

Fields adjacent_difference(Fields x, Callable op) {
  const Length length = conform(x, "adjacent_difference");
  const Fields differences = call_at_each(op, x, neighbours(x, false), "adjacent_difference");
  return choose(is_first(length), std::move(x), differences);
}

}  // namespace fusevec::detail
