#include <fmt/core.h>

#include <algorithm>

#include "ops/record.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

Fields view(Fields x, const Ref& offset, const Ref& stride, const Length& length) {
  return for_fields(std::move(x),
                    [&](Ref field) { return make_view(std::move(field), offset, stride, length); });
}

/// The length as a divisor. An empty array divides nothing, so any will do.
Ref divisor(const Length& length) { return larger(length_value(length), integer_literal(1)); }

/// Throws unless some length within the bound, and some value of an end that the host does not know, would
/// do.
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

}  // namespace

Fields gather(Fields x, Ref indices) {
  const Length length = conform(x, "gather");
  const Ref index = convert(std::move(indices), Type::I64);
  const Ref ok = index_fits(index, length);
  const Ref limit = length_value(length);
  // A few elements of a costly array are cheaper to compute on demand than all of it is to store.
  const bool few = is_array(index) && length_of(index).bound <= length.bound / 4;
  return for_fields(read(std::move(x), index, ok, few ? Once : 0), [&](Ref field) {
    return make_check(std::move(field), ok, index, limit, FaultKind::ReadIndex);
  });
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

  const Ref n = length_value(length);
  const Ref end_ok = in_closed_range(end, n);
  const Ref begin_ok = in_closed_range(begin, end);
  Ref count = step == 1 ? end - begin : (end - begin + integer_argument(step - 1)) / integer_argument(step);
  // The inner check counts only where the outer passes, and its limit is then a length.
  count = guarded(guarded(count, begin_ok, begin, end, FaultKind::SliceBegin), end_ok, end, n,
                  FaultKind::SliceEnd);
  const Index most = (last.value_or(length.bound) - first.value_or(0) + step - 1) / step;
  const Length size = bounded_length(count, most, length.inherited && !last);

  const Ref stride = step == 1 ? integer_literal(1) : integer_argument(step);
  return for_fields(std::move(x), [&](Ref field) {
    if (step == 1 && first && !size.device && node(field).shape.kind == Kind::Buffer) {
      return make_buffer_slice(field, *first, size.bound);
    }
    return make_view(std::move(field), begin, stride, size);
  });
}

Fields reverse(Fields x) {
  const Length length = conform(x, "reverse");
  return view(std::move(x), length_value(length) - integer_literal(1), integer_literal(-1), length);
}

Fields concat(std::vector<Fields> parts) {
  if (parts.empty()) throw ValueError("concat: there are no arrays to join; pass at least one");
  std::vector<Length> ends{conform(parts.front(), "concat")};
  if (parts.size() == 1) return std::move(parts.front());
  for (std::size_t i = 1; i < parts.size(); ++i) {
    ends.push_back(add_lengths(ends.back(), conform(parts[i], "concat"), "concat"));
  }
  // Each element of a fused concat tests every part, so many parts are written one after another instead.
  constexpr std::size_t most_fused_parts = 16;
  Fields result;
  if (parts.size() > most_fused_parts && !ends.back().device) {
    for (const Ref& field : parts.front()) result.push_back(make_undefined(type_of(field), ends.back()));
    for (std::size_t i = 0; i < parts.size(); ++i) {
      result = overwrite(std::move(result), i == 0 ? 0 : ends[i - 1].bound, std::move(parts[i]));
    }
    return result;
  }
  const Ref position = make_position(ends.back());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Ref local = i == 0 ? position : position - length_value(ends[i - 1]);
    const Ref inside = in_range(local, length(parts[i].front()));
    Fields piece = read(std::move(parts[i]), local, inside, Once);
    result = i == 0 ? std::move(piece) : choose(inside, std::move(piece), result);
  }
  return result;
}

Fields repeat(Fields x, Index times) {
  const Ref position = make_position(multiply_length(conform(x, "repeat"), times, "repeat"));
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
  return choose(inside, read(std::move(x), source, inside, Once), fill);
}

Fields rotate(Fields x, Index by) {
  const Length length = conform(x, "rotate");
  const Ref n = divisor(length);
  const Ref source = make_position(length) + (integer_argument(by) % n + n) % n;
  return read(std::move(x), choose(below(source, n), source, source - n), bool_literal(true), Once);
}

Fields adjacent_difference(Fields x, Callable op) {
  const Length length = conform(x, "adjacent_difference");
  const Fields differences = call_at_each(op, x, neighbours(x, false), "adjacent_difference");
  return choose(is_first(length), std::move(x), differences);
}

}  // namespace fusevec::detail
