#include "ops/selection.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace fusevec {
namespace ops {
namespace {

using detail::Selector;
using Choice = Selector::Kind;

constexpr std::string_view selecting = "x(...)";

bool is_whole(const Selector& selector) {
  return selector.kind == Choice::Range && selector.begin.value_or(0) == 0 && !selector.end &&
         selector.step == 1;
}

/// One selector for each axis, and those for new axes.
support::ShortVector<Selector> spelled_out(std::span<const Selector> selectors, const Form& form,
                                           std::string_view name) {
  const auto count = [&](Choice kind) { return std::ranges::count(selectors, kind, &Selector::kind); };
  const auto given = std::ssize(selectors) - count(Choice::NewAxis) - count(Choice::Ellipsis);
  if (count(Choice::Ellipsis) > 1)
    throw ShapeError(
        fmt::format("{}: there is more than one ellipsis for the shape {}", name, text_of(form)));
  if (given > form.rank())
    throw ShapeError(
        fmt::format("{}: {} selectors are too many for the shape {}", name, given, text_of(form)));
  support::ShortVector<Selector> all(selectors.begin(), selectors.end());
  auto rest = std::ranges::find(all, Choice::Ellipsis, &Selector::kind);
  if (rest != all.end()) rest = all.erase(rest);
  all.insert(rest, form.rank() - given, Selector{});
  return all;
}

[[noreturn]] void refuse_index(const std::string& index, int axis, const Form& form, std::string_view name) {
  throw IndexError(
      fmt::format("{}: {} is out of range for axis {} of the shape {}", name, index, axis, text_of(form)));
}

/// The index as a single I64. It throws if the host can tell that it is out of range.
Ref index_of(const Selector& selector, int axis, const Form& form, std::string_view name) {
  const Index extent = form.extents[axis];
  const std::optional<Index> known =
      selector.kind == Choice::Integer ? selector.begin : host_integer(selector.value);
  if (!known) return selector.value;
  const Index lowest = selector.kind == Choice::Integer ? -extent : 0;
  if (*known < lowest || *known >= extent) refuse_index(fmt::format("index {}", *known), axis, form, name);
  return integer_argument(*known < 0 ? *known + extent : *known);
}

/// As NumPy has it: the first index, and the move from there.
std::pair<Index, Mapping::Move> clamped(const Selector& range, int axis, const Form& form,
                                        std::string_view name) {
  if (range.step == 0)
    throw ValueError(fmt::format("{}: the step for axis {} of the shape {} is 0", name, axis, text_of(form)));
  const Index extent = form.extents[axis], step = std::clamp(range.step, -max_length, max_length);
  const Index low = step > 0 ? 0 : -1, high = extent + low;
  const auto bound = [&](std::optional<Index> given, Index omitted) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, low, high) : omitted;
  };
  const Index first = bound(range.begin, step > 0 ? low : high),
              end = bound(range.end, step > 0 ? high : low);
  const Index count = std::max<Index>(0, (end - first + step + (step > 0 ? -1 : 1)) / step);
  return {count == 0 ? 0 : first, {count, axis, count > 1 ? step : 1}};
}

}  // namespace

Picked pick(Fields& x, std::span<const Selector> selectors, std::string_view name) {
  Form form = conform_shaped(x, name);
  const support::ShortVector<Selector> all = spelled_out(selectors, form, name);
  if (!all.empty() && !is_whole(all.front())) form = settle(x);

  Picked picked{form, Mapping(form), bool_literal(true)};
  Mapping& mapping = picked.mapping;
  mapping.moves.clear();
  int axis = 0;
  for (const Selector& selector : all) {
    if (selector.kind == Choice::NewAxis) {
      mapping.moves.emplace_back();
      continue;
    }
    if (selector.kind == Choice::Range) {
      std::tie(mapping.starts[axis], mapping.moves.emplace_back()) = clamped(selector, axis, form, name);
    } else if (const Ref index = index_of(selector, axis, form, name); is_host_number(index)) {
      mapping.starts[axis] = node(index).interval.low;
    } else {
      if (form.extents[axis] == 0) refuse_index("any index", axis, form, name);
      const Ref extent = integer_argument(form.extents[axis]), ok = in_range(index, extent);
      mapping.moving[axis] = guarded(index, ok, index, extent, FaultKind::AxisIndex);
      picked.valid = picked.valid & make_check(ok, ok, index, extent, FaultKind::AxisIndex);
    }
    ++axis;
  }
  return picked;
}

}  // namespace ops

namespace detail {

using namespace ops;

Fields select(Fields x, std::span<const Selector> selectors) {
  const Picked picked = pick(x, selectors, selecting);
  return view(std::move(x), picked.mapping, "slice");
}

Fields select_one(Fields x, std::span<const Selector> selectors) {
  Form form = conform_shaped(x, selecting);
  if (std::ssize(selectors) != form.rank()) {
    throw ShapeError(
        fmt::format("{}: one element of the shape {} takes an index for each axis, not {} in all{}",
                    selecting, text_of(form), selectors.size(),
                    std::ssize(selectors) < form.rank() ? "; for a row, end with fv::ellipsis" : ""));
  }
  if (!selectors.empty() && selectors.front().begin.value_or(0) < 0) form = settle(x);
  Fields indices, extents, fits;
  Ref ok = bool_literal(true);
  for (int axis = 0; axis < form.rank(); ++axis) {
    const Length extent = axis == 0 ? form.rows() : Length{.bound = form.extents[axis]};
    indices.push_back(index_of(selectors[axis], axis, form, selecting));
    extents.push_back(length_value(extent));
    fits.push_back(index_fits(indices.back(), extent));
    ok = axis == 0 ? fits.back() : ok & fits.back();
  }
  const auto weighted = [&](const Extents& strides, int count, Ref total) {
    for (int k = 0; k < count; ++k)
      total = total + (strides[k] == 1 ? indices[k] : indices[k] * make_size(strides[k]));
    return total;
  };

  return for_fields(std::move(x), [&](const Ref& field) {
    const auto [source, layout] = layout_of(field);
    const Ref offset = layout.offset == 0 ? integer_literal(0) : integer_argument(layout.offset);
    Fields coordinates;
    if (source == field && form.rank() > 1 && form.length.bound != 0 &&
        (node(field).below & ViewWithAxes) != 0) {
      const Form lines{{form.extents.begin(), form.extents.end() - 1}};
      coordinates = {weighted(lines.strides(), lines.rank(), offset), make_size(form.extents.back()),
                     indices.back()};
    }
    const Ref index = weighted(layout.strides, form.rank(), layout.moving ? layout.moving : offset);
    Ref element = make_read(source, index, ok, 0, coordinates);
    for (int k = 0; k < form.rank(); ++k)
      element = make_check(std::move(element), fits[k], indices[k], extents[k], FaultKind::AxisIndex);
    return element;
  });
}

}  // namespace detail
}  // namespace fusevec
