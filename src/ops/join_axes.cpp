// Joining arrays along an axis.

#include <fmt/format.h>

#include <algorithm>

#include "ops/along_axis.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

Form conform_all(std::vector<Fields>& parts, std::string_view name) {
  if (parts.empty())
    throw ValueError(fmt::format("{}: there are no arrays to join; pass at least one", name));
  for (Fields& part : parts) conform_shaped(part, name);
  return form_of(parts.front().front());
}

Fields fused(std::vector<Fields> parts, int axis, Index total, std::string_view name) {
  Fields whole;
  Index start = 0;
  for (Fields& part : parts) {
    const Form form = form_of(part.front());
    const AlongAxis walk(form, axis, {.bound = total}, name);
    const Ref place = walk.coordinate(-start), inside = in_range(place, integer_argument(form.extents[axis]));
    Fields elements = walk.read(std::move(part), place, inside, AtMostOnce);
    whole = walk.finish(whole.empty() ? std::move(elements) : choose(inside, std::move(elements), whole));
    start += form.extents[axis];
  }
  return whole;
}

Fields written(const std::vector<Fields>& parts, int axis, const Form& result, std::string_view name) {
  Fields whole = for_fields(parts.front(),
                            [&](const Ref& field) { return make_undefined(type_of(field), result.length); });
  Index start = 0;
  for (const Fields& part : parts) {
    const Form form = form_of(part.front());
    const Ref index = linear(form, result.strides(), start * result.inner(axis));
    const Ref always = make_broadcast(bool_literal(true), form.length, name);
    for (std::size_t k = 0; k < whole.size(); ++k)
      whole[k] = make_scatter(std::move(whole[k]), index, part[k], always, ScatterOp::Assign, Fills);
    start += form.extents[axis];
  }
  return with_shape(std::move(whole), result.extents);
}

Fields joined_along(std::vector<Fields> parts, int axis, std::string_view name) {
  const auto form_for = [&](Fields& part) { return axis == 0 ? form_of(part.front()) : settle(part); };
  const Form first = form_for(parts.front());
  Extents extents = first.extents;
  Index total = 0;
  for (Fields& part : parts) {
    const Form form = form_for(part);
    if (form.rank() == first.rank()) extents[axis] = form.extents[axis];
    if (form.extents != extents)
      refuse_shapes(name, first, form, fmt::format("differ apart from axis {}", axis));
    total = std::min(total + form.extents[axis], 2 * max_length);
  }
  extents[axis] = total;
  if (axis == 0) {
    for (Fields& part : parts) part = flatten(std::move(part));
    return with_shape(concat(std::move(parts)), extents);
  }
  const Form result = host_form(std::move(extents), name);
  return parts.size() <= most_fused_parts ? fused(std::move(parts), axis, total, name)
                                          : written(parts, axis, result, name);
}

}  // namespace

Fields concat(std::vector<Fields> parts, const Axis& axis) {
  const int along = one_axis(axis, conform_all(parts, "concat"), "concat");
  return joined_along(std::move(parts), along, "concat");
}

Fields stack(std::vector<Fields> parts, const Axis& axis) {
  conform_all(parts, "stack");
  const Form first = settle(parts.front());
  if (axis.numbers.size() != 1) one_axis(axis, first, "stack");
  const int along = axes_of(axis, first.rank() + 1, first, "stack").front();
  for (Fields& part : parts) {
    if (const Form form = settle(part); form.extents != first.extents)
      refuse_shapes("stack", first, form, "must be equal");
    part = expand_dims(std::move(part), axis);
  }
  return joined_along(std::move(parts), along, "stack");
}

}  // namespace fusevec::detail
