#include "ops/shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "fusevec/detail/runtime.hpp"
#include "graph/draft.hpp"

namespace fusevec::ops {
namespace {

Index awaited(const Length& length) { return detail::size(make_position(length)); }

/// Reads `x` by line and column, so that the views within it need not divide a position to find those.
Ref read_by_lines(Ref x, const Mapping& mapping, const Form& result) {
  const Form form = form_of(x);
  const Index width = form.extents.back();
  Strided lines{form.strides()}, columns{Extents(form.rank())};
  for (Index& stride : lines.strides) stride /= width;
  lines.strides.back() = 0;
  columns.strides.back() = 1;
  const auto array_of = [&](const Strided& layout) {
    const Strided own = mapping.over(layout);
    const Ref known = linear(result, own.strides, own.offset);
    return own.moving ? known + own.moving : known;
  };
  const Ref line = array_of(lines), column = array_of(columns), size = make_size(width);
  const std::uint8_t flags = result.length.bound <= form.length.bound ? AtMostOnce : 0;
  return with_shape(
      make_read(std::move(x), line * size + column, bool_literal(true), flags, {line, size, column}),
      result.extents);
}

Ref view_of(const Ref& x, const Mapping& mapping, const Form& result, std::string_view name) {
  auto [source, layout] = layout_of(x);
  const Strided own = mapping.over(layout);
  // As `(x + bias)(every, range(1, -1))` has a view within, and stays on its lines.
  const bool hides_view = source == x && (node(x).below & ViewWithAxes) != 0 && layout.strides.size() > 1;
  const bool keeps_lines = result.rank() > 1 && result.length.bound != 0 && own.strides.back() != 0 &&
                           mapping.moves.back().along + 1 == std::ssize(layout.strides);
  if (hides_view && keeps_lines &&
      (result.length.bound != length_of(x).bound || own.strides != result.strides()))
    return read_by_lines(x, mapping, result);
  return make_strided(std::move(source), own, result, name);
}

/// `x` has no axis 0 that depends on data, unless that is axis 0 of `to` as well.
Ref stretched(const Ref& x, const Form& own, const Form& to) {
  if (own.extents == to.extents &&
      static_cast<bool>(own.length.device) == static_cast<bool>(to.length.device))
    return x;
  Mapping mapping(own);
  mapping.moves.insert(mapping.moves.begin(), to.rank() - own.rank(), {});
  for (int k = 0; k < to.rank(); ++k) {
    Mapping::Move& move = mapping.moves[k];
    if (move.extent == 1 && (k != 0 || !own.length.device)) move = {to.extents[k]};
  }
  return view_of(x, mapping, to, "broadcast");
}

/// Whether the operand decides the extent of axis 0 of a result of that rank.
bool has_rows(const Form& form, int rank) {
  return form.rank() == rank && rank != 0 && (form.length.device || form.extents.front() != 1);
}

/// Any two of `forms` that do not fit each other.
[[noreturn]] void refuse_broadcast(const std::vector<Form>& forms, const Form& last, int from_end,
                                   std::string_view name) {
  const auto decides = [&](const Form& form) {
    return form.rank() >= from_end && form.extents.end()[-from_end] != 1;
  };
  refuse_shapes(display_name(name), *std::find_if(forms.begin(), forms.end(), decides), last,
                "do not broadcast; counted from the last axis, extents must be equal or 1");
}

/// Whether `filter(v, m) + matrix` is an error must not turn on how many elements happen to pass.
void require_same_rows(const Form& counted, const Extents& to, std::string_view name) {
  if (counted.extents.front() == to.end()[-counted.rank()]) return;
  throw ShapeError(
      fmt::format("{}: the shape {} does not broadcast to {}; an extent that depends on data must be equal",
                  name, text_of(counted), text_of(to)));
}

Extents common_extents(const std::vector<Form>& forms, int rank, std::string_view name) {
  Extents extents(rank, 1);
  for (const Form& form : forms) {
    // The kernel compares an axis 0 that depends on data.
    for (int from_end = 1; from_end <= form.rank() - (form.length.device ? 1 : 0); ++from_end) {
      Index& common = extents.end()[-from_end];
      const Index own = form.extents.end()[-from_end];
      if (own != 1 && common != 1 && own != common) refuse_broadcast(forms, form, from_end, name);
      if (own != 1) common = own;
    }
  }
  return extents;
}

}  // namespace

std::vector<int> axes_of(const Axis& axis, int rank, const Form& form, std::string_view name) {
  std::vector<int> axes;
  for (const Index number : axis.numbers) {
    if (number < -rank || number >= rank) {
      throw ShapeError(fmt::format(
          "{}: axis {} is out of range for the shape {}{}", name, number, text_of(form),
          rank == 0 ? ", which has no axes" : fmt::format("; pass from {} to {}", -rank, rank - 1)));
    }
    axes.push_back(static_cast<int>(number < 0 ? number + rank : number));
  }
  std::sort(axes.begin(), axes.end());
  if (const auto twice = std::adjacent_find(axes.begin(), axes.end()); twice != axes.end())
    throw ShapeError(fmt::format("{}: axis {} of the shape {} is named twice", name, *twice, text_of(form)));
  return axes;
}

int one_axis(const Axis& axis, const Form& form, std::string_view name) {
  if (axis.numbers.size() == 1) return axes_of(axis, form.rank(), form, name).front();
  throw ShapeError(
      fmt::format("{}: it takes one axis of the shape {}, not {}", name, text_of(form), axis.numbers.size()));
}

void refuse_shapes(std::string_view name, const Form& a, const Form& b, std::string_view why) {
  throw ShapeError(fmt::format("{}: the shapes {} and {} {}", name, text_of(a), text_of(b), why));
}

Form conform_shaped(Fields& record, std::string_view name) {
  // One array of a known length has nothing to be broadcast or matched with.
  if (record.size() == 1 && is_array(record.front()) && !length_of(record.front()).device)
    return form_of(record.front());
  broadcast_shapes(record, name);
  const auto array = std::find_if(record.begin(), record.end(), is_array);
  const Extents extents = array == record.end() ? Extents{} : form_of(*array).extents;
  conform_flat(record, name);
  record = with_shape(std::move(record), extents);
  return form_of(record.front());
}

Form settle(Fields& record) {
  Form form = form_of(record.front());
  if (!form.length.device) return form;
  form.length = {.bound = awaited(form.length)};
  form.extents.front() = form.length.bound / form.inner(0);
  record = with_shape(broadcast(std::move(record), form.length, "an array operation"), form.extents);
  return form;
}

std::vector<Index> swapped_with_last(int axis, int rank) {
  std::vector<Index> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[axis], order.back());
  return order;
}

Form with_rows(Length rows, Extents extents, std::string_view name) {
  if (rows.device && std::count(extents.begin() + 1, extents.end(), 0) != 0) rows = {.bound = awaited(rows)};
  return form_with_rows(rows, std::move(extents), name);
}

Form with_rows_of(const Form& like, Extents extents, std::string_view name) {
  return like.length.device ? with_rows(like.rows(), std::move(extents), name)
                            : host_form(std::move(extents), name);
}

Fields with_shape(Fields x, const Extents& extents) {
  return for_fields(std::move(x), [&](Ref field) { return graph::with_shape(std::move(field), extents); });
}

void broadcast_shapes(Fields& operands, std::string_view name) {
  const auto shaped =
      std::find_if(operands.begin(), operands.end(), [](const Ref& x) { return node(x).shape != nullptr; });
  if (shaped == operands.end()) return;
  const auto is_alike = [&](const Ref& x) {
    const Node &own = node(x), &first = node(*shaped);
    return !is_array(x) || (own.shape && *own.shape == *first.shape && !own.length.device &&
                            own.length.bound == first.length.bound);
  };
  if (std::all_of(operands.begin(), operands.end(), is_alike)) return;

  std::vector<Ref*> arrays;
  int rank = 0;
  for (Ref& operand : operands) {
    if (!is_array(operand)) continue;
    arrays.push_back(&operand);
    rank = std::max(rank, detail::rank_of(operand));
  }
  std::vector<Form> forms, counted;
  for (Ref* array : arrays) {
    Fields own{*array};
    const bool waits = detail::rank_of(*array) < rank && length_of(*array).device;
    forms.push_back(waits ? settle(own) : form_of(*array));
    if (waits) counted.push_back(forms.back());
    *array = std::move(own.front());
  }
  const Extents extents = common_extents(forms, rank, name);
  for (const Form& form : counted) require_same_rows(form, extents, display_name(name));
  const auto leader =
      std::find_if(forms.begin(), forms.end(), [&](const Form& form) { return has_rows(form, rank); });
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    // Two arrays of rank 1 must have one length, which the operation checks.
    if (rank == 1 && forms[k].rank() == 1) continue;
    const bool own_rows = has_rows(forms[k], rank);
    const Form to = own_rows                ? with_rows_of(forms[k], extents, name)
                    : leader != forms.end() ? with_rows_of(*leader, extents, name)
                                            : host_form(extents, name);
    *arrays[k] = stretched(*arrays[k], forms[k], to);
  }
}

Ref broadcast_into(Ref x, const Form& form, std::string_view name) {
  if (!is_array(x)) return graph::with_shape(make_broadcast(std::move(x), form.length, name), form.extents);
  const bool counted = static_cast<bool>(length_of(x).device);
  Fields settled{std::move(x)};
  const Form own = settle(settled);
  const auto fits = [](Index extent, Index wanted) { return extent == wanted || extent == 1; };
  if (own.rank() > form.rank() ||
      !std::equal(own.extents.rbegin(), own.extents.rend(), form.extents.rbegin(), fits)) {
    throw ShapeError(
        fmt::format("{}: the shape {} does not broadcast to {}; counted from the last axis, its extents must "
                    "be equal or 1",
                    name, text_of(own), text_of(form)));
  }
  if (counted) require_same_rows(own, form.extents, name);
  return stretched(settled.front(), own, form);
}

Ref linear(const Form& form, const Extents& strides, Index offset) {
  Interval values{offset, offset};
  for (int k = 0; k < form.rank(); ++k)
    (strides[k] < 0 ? values.low : values.high) += strides[k] * std::max<Index>(form.extents[k] - 1, 0);
  if (values.low == values.high && !form.length.device)
    return graph::with_shape(make_broadcast(integer_argument(offset), form.length, "iota"), form.extents);
  return within(make_strided(make_position({}), {strides, offset}, form, "iota"), values);
}

Ref coordinate(const Form& form, int axis) {
  Extents strides(form.rank());
  strides[axis] = 1;
  return linear(form, strides);
}

Mapping::Mapping(const Form& source) : starts(source.rank()), moving(source.rank()) {
  moves.reserve(source.rank());
  for (int k = 0; k < source.rank(); ++k) moves.push_back({source.extents[k], k, 1});
}

Extents Mapping::extents() const {
  Extents result(moves.size());
  std::ranges::transform(moves, result.begin(), &Move::extent);
  return result;
}

Strided Mapping::over(const Strided& source) const {
  Strided result{{}, source.offset, source.moving};
  result.strides.reserve(moves.size());
  for (const Move& move : moves)
    result.strides.push_back(move.step == 0 ? 0 : move.step * source.strides[move.along]);
  for (std::size_t k = 0; k < starts.size(); ++k) {
    result.offset += starts[k] * source.strides[k];
    if (!moving[k]) continue;
    const Ref distance = moving[k] * make_size(source.strides[k]);
    result.moving = result.moving ? result.moving + distance : distance;
  }
  return result;
}

Fields view(Fields x, const Mapping& mapping, std::string_view name) {
  const Form result = with_rows_of(form_of(x.front()), mapping.extents(), name);
  return for_fields(std::move(x), [&](const Ref& field) { return view_of(field, mapping, result, name); });
}

}  // namespace fusevec::ops
