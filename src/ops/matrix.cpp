// Arrays as row-major matrices.

#include "ops/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ops/shapes.hpp"

namespace fusevec {

ops::Rows ops::rows_of(const Length& length, const Ref& width, std::string_view name) {
  const std::optional<Index> known = host_integer(width);
  if (known && (*known <= 0 || (!length.device && length.bound % *known != 0))) {
    throw ShapeError(
        fmt::format("{}: rows of width {} cannot make up an array of length {}{}; "
                    "pass a positive width that divides the length",
                    name, *known, length.device ? "at most " : "", length.bound));
  }
  const Ref n = length_value(length);
  const Ref zero = integer_literal(0);
  const Ref positive = larger(width, integer_literal(1));
  const Ref ok = below(zero, width) & equals(n % positive, zero);
  return {bounded_length(guarded(n / positive, ok, width, n, FaultKind::RowWidth),
                         length.bound / known.value_or(1), length.inherited),
          make_check(positive, ok, width, n, FaultKind::RowWidth)};
}

bool ops::shape_as_rows(Fields& x, const Rows& rows) {
  const std::optional<Index> width = host_integer(rows.width);
  if (!width || rows.count.device || rows.count.bound == 0) return false;
  x = with_shape(std::move(x), {rows.count.bound, *width});
  return true;
}

namespace detail {

using namespace ops;

Fields row(Fields x, Index width, Index number) {
  const Length length = conform(x, "row");
  const Length rows = rows_of(length, integer_argument(width), "row").count;
  const Ref index = integer_argument(number);
  const Ref ok = in_range(index, length_value(rows));
  const Ref count = guarded(integer_argument(width), ok, index, length_value(rows), FaultKind::RowIndex);
  if (!length.device) return slice(std::move(x), index * count, index * count + count, 1);
  const Length size = bounded_length(count, std::min(width, length.bound), length.inherited);
  const Ref begin = index * count;
  return for_fields(std::move(x),
                    [&](Ref field) { return make_view(std::move(field), begin, integer_literal(1), size); });
}

Fields column(Fields x, Index width, Index number) {
  const Ref stride = integer_argument(width);
  const Length rows = rows_of(conform(x, "column"), stride, "column").count;
  if (number < 0 || number >= width) {
    throw IndexError(fmt::format(
        "column: index {} is out of range for a matrix of width {}; columns count from 0", number, width));
  }
  const Ref offset = integer_argument(number);
  return for_fields(std::move(x),
                    [&](Ref field) { return make_view(std::move(field), offset, stride, rows); });
}

Fields transpose(Fields x, Index width) {
  const Length length = conform(x, "transpose");
  const Ref stride = integer_argument(width);
  const Rows layout = rows_of(length, stride, "transpose");
  if (shape_as_rows(x, layout)) return flatten(transpose(std::move(x)));
  const Ref rows = length_value(layout.count);
  const Ref position = make_position(bounded_length(rows * stride, length.bound, length.inherited));
  const Ref height = larger(rows, integer_literal(1));
  return read(std::move(x), position % height * stride + position / height, bool_literal(true), AtMostOnce);
}

}  // namespace detail
}  // namespace fusevec
