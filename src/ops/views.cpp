// What asks about shapes or makes them, and views that keep every element.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "fusevec/detail/runtime.hpp"
#include "ops/shapes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

Fields reordered(Fields x, std::span<const int> order, std::string_view name) {
  const Form form = order.empty() || order.front() == 0 ? form_of(x.front()) : settle(x);
  const Mapping same(form);
  Mapping mapping = same;
  for (int k = 0; k < form.rank(); ++k) mapping.moves[k] = same.moves[order[k]];
  return view(std::move(x), mapping, name);
}

[[noreturn]] void refuse_reshape(std::string_view name, const Form& form, const Shape& shape,
                                 std::string_view why) {
  throw ShapeError(
      fmt::format("{}: the shape {} cannot become {}; {}", name, text_of(form), text_of(shape), why));
}

}  // namespace

Shape shape_of(const Ref& x) {
  Fields record{x};
  // Of an evaluated array, this also gives back spare capacity.
  if (node(x).length.device) size(x);
  return Shape(settle(record).extents);
}

Index extent_of(const Ref& x, Index axis) {
  const Form form = form_of(x);
  const int number = one_axis({{axis}}, form, "extent");
  return number == 0 ? shape_of(x)[0] : form.extents[number];
}

int rank_of(const Ref& x) { return node(x).shape ? node(x).shape->rank() : 1; }

Index checked_size(const Shape& shape, std::string_view name) { return checked_product(shape, name); }

void check_update(const Ref& destination, const Ref& result) {
  if (node(destination).shape == node(result).shape) return;
  const Form before = form_of(destination), after = form_of(result);
  // The operation has compared an axis 0 that depends on data, unless the destination's is 1.
  const int first =
      before.length.device || (after.length.device && before.rank() != 0 && before.extents.front() != 1) ? 1
                                                                                                         : 0;
  if (before.rank() == after.rank() &&
      std::equal(before.extents.begin() + first, before.extents.end(), after.extents.begin() + first))
    return;
  throw ShapeError(fmt::format("a compound assignment cannot grow the shape {} to {}; write v = v + e",
                               text_of(before), text_of(after)));
}

Fields shaped(Fields x, const Shape& shape, std::string_view name) {
  const Index count = checked_product(shape, name);
  const Form form = settle(x);
  if (count != form.length.bound)
    refuse_reshape(name, form, shape, fmt::format("it has {} elements, not {}", form.length.bound, count));
  return with_shape(std::move(x), Extents(shape.begin(), shape.end()));
}

Fields reshape(Fields x, const Shape& shape) {
  constexpr std::string_view name = "reshape";
  Form form = conform_shaped(x, name);
  Extents extents(shape.begin(), shape.end());
  const auto open = std::find(extents.begin(), extents.end(), -1);
  if (open == extents.end()) return shaped(std::move(x), shape, name);
  *open = 1;
  if (std::any_of(extents.begin(), extents.end(), [](Index extent) { return extent < 0; }))
    refuse_reshape(name, form, shape, "only one extent may be negative, and that is -1");
  const Index others = checked_product(extents, name);
  const bool splits_rows =
      open == extents.begin() && others != 0 && form.rank() != 0 && form.inner(0) % others == 0;
  if (!splits_rows) form = settle(x);
  if (others == 0 || form.length.bound % others != 0)
    refuse_reshape(name, form, shape,
                   fmt::format("no one extent in place of -1 gives {} elements", form.length.bound));
  *open = form.length.bound / others;
  return with_shape(std::move(x), extents);
}

Fields flatten(Fields x) {
  const Form form = conform_shaped(x, "flatten");
  return with_shape(std::move(x), {form.length.bound});
}

Fields transpose(Fields x) {
  std::vector<int> order(conform_shaped(x, "transpose").rank());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() > 1) std::swap(order.back(), order.end()[-2]);
  return reordered(std::move(x), order, "transpose");
}

Fields permute(Fields x, std::span<const Index> order) {
  const Form form = conform_shaped(x, "permute");
  if (std::ssize(axes_of({{order.begin(), order.end()}}, form.rank(), form, "permute")) != form.rank()) {
    throw ShapeError(fmt::format("permute: the order {} does not name each axis of the shape {}",
                                 text_of(order), text_of(form)));
  }
  std::vector<int> axes;
  for (const Index axis : order) axes.push_back(static_cast<int>(axis < 0 ? axis + form.rank() : axis));
  return reordered(std::move(x), axes, "permute");
}

Fields expand_dims(Fields x, const Axis& axis) {
  const Form form = conform_shaped(x, "expand_dims");
  const std::vector<int> added =
      axes_of(axis, form.rank() + static_cast<int>(axis.numbers.size()), form, "expand_dims");
  Extents extents = std::count(added.begin(), added.end(), 0) != 0 ? settle(x).extents : form.extents;
  for (const int place : added) extents.insert(extents.begin() + place, 1);
  return with_shape(std::move(x), extents);
}

Fields squeeze(Fields x, const Axis& axis) {
  Form form = conform_shaped(x, "squeeze");
  const std::vector<int> axes = axes_of(axis, form.rank(), form, "squeeze");
  if (axes.empty() || axes.front() == 0) form = settle(x);
  Extents extents = form.extents;
  if (axes.empty()) std::erase(extents, 1);
  for (auto each = axes.rbegin(); each != axes.rend(); ++each) {
    if (extents[*each] != 1)
      throw ShapeError(
          fmt::format("squeeze: axis {} of the shape {} has an extent other than 1", *each, text_of(form)));
    extents.erase(extents.begin() + *each);
  }
  return with_shape(std::move(x), extents);
}

Fields broadcast_to(Fields x, const Shape& shape) {
  constexpr std::string_view name = "broadcast_to";
  const Form form = host_form({shape.begin(), shape.end()}, name);
  check_record(x);
  return for_fields(std::move(x), [&](Ref field) { return broadcast_into(std::move(field), form, name); });
}

Fields windows(Fields x, Index size, const Axis& axis) {
  Form form = conform_shaped(x, "windows");
  const int along = one_axis(axis, form, "windows");
  if (along == 0) form = settle(x);
  if (size < 0 || size > form.extents[along]) {
    throw ShapeError(fmt::format("windows: a window of {} does not fit along axis {} of the shape {}", size,
                                 along, text_of(form)));
  }
  Mapping mapping(form);
  mapping.moves[along].extent -= size - 1;
  mapping.moves.push_back({size, along, 1});
  return view(std::move(x), mapping, "windows");
}

Fields reverse(Fields x, const Axis& axis) {
  Form form = conform_shaped(x, "reverse");
  const std::vector<int> axes = axes_of(axis, form.rank(), form, "reverse");
  if (!axes.empty() && axes.front() == 0) form = settle(x);
  Mapping mapping(form);
  for (const int along : axes) {
    mapping.moves[along].step = -1;
    mapping.starts[along] = form.extents[along] - 1;
  }
  return view(std::move(x), mapping, "reverse");
}

std::vector<Fields> split(Fields x, Index parts, const Axis& axis) {
  constexpr Index most_parts = 1'000'000;
  Form form = conform_shaped(x, "split");
  const int along = one_axis(axis, form, "split");
  if (along == 0) form = settle(x);
  if (parts <= 0 || form.extents[along] % parts != 0) {
    throw ShapeError(fmt::format("split: axis {} of the shape {} does not divide into {} equal parts", along,
                                 text_of(form), parts));
  }
  if (parts > most_parts)
    throw ValueError(fmt::format("split: {} parts are past the limit of 1,000,000; use reshape", parts));
  Mapping mapping(form);
  const Index size = mapping.moves[along].extent /= parts;
  std::vector<Fields> all;
  for (; std::ssize(all) < parts; mapping.starts[along] += size) all.push_back(view(x, mapping, "slice"));
  return all;
}

Fields tabulate(const Shape& shape, int parameters, Callable f) {
  const Form form = host_form({shape.begin(), shape.end()}, "tabulate");
  if (parameters != form.rank()) {
    throw ShapeError(
        fmt::format("tabulate: the callable takes {} indices, but the shape {} needs one for each axis",
                    parameters, text_of(form)));
  }
  Fields coordinates;
  for (int axis = 0; axis < form.rank(); ++axis) coordinates.push_back(coordinate(form, axis));
  return call_at_each(f, coordinates, {}, "tabulate");
}

}  // namespace fusevec::detail
