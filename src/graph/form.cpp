#include "graph/form.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "fusevec/errors.hpp"
#include "graph/arithmetic.hpp"
#include "graph/draft.hpp"
#include "graph/length.hpp"

namespace fusevec::graph {
namespace {

/// If `count` is `op` of a length and the Size `size`, that length. Undoing the one by the other keeps
/// `x - max(x, axis(1), keepdims)` at the very length of `x`, and so in one kernel.
std::optional<Length> undone(const Ref& count, Op op, Index size) {
  if (!is_operation(count, op)) return std::nullopt;
  const Node& own = node(count);
  const Ref &length = own.operands.front(), &factor = own.operands.back();
  if (node(factor).header.kind != Kind::Size || host_integer(factor) != size) return std::nullopt;
  return Length{node(length).length.bound, length, node(length).length.inherited};
}

Ref noted(Ref x, std::shared_ptr<const Shape> shape) {
  const Shape* own = node(x).shape.get();
  if (own == shape.get() || (own != nullptr && shape && *own == *shape)) return x;
  Draft fresh = redraft(std::move(x));
  fresh->shape = std::move(shape);
  return Ref(fresh.release());
}

}  // namespace

Index Form::product(int first, int end) const {
  return std::accumulate(extents.begin() + first, extents.begin() + end, Index{1}, std::multiplies<>{});
}

Length Form::rows() const {
  if (!length.device) return {.bound = extents.front()};
  if (inner(0) == 1) return length;
  if (auto rows = undone(length.device, Op::Multiply, inner(0))) return *rows;
  return bounded_length(length.device / make_size(inner(0)), extents.front(), length.inherited);
}

Extents Form::strides() const {
  Extents result(extents.size());
  for (int axis = 0; axis < rank(); ++axis) result[axis] = inner(axis);
  return result;
}

Form form_of(const Ref& array) {
  const std::shared_ptr<const Shape>& shape = node(array).shape;
  Form form{shape ? Extents(shape->begin(), shape->end()) : Extents{0}, length_of(array)};
  if (form.rank() != 0 && form.inner(0) != 0) form.extents.front() = form.length.bound / form.inner(0);
  return form;
}

std::optional<Index> element_count(std::span<const Index> extents) {
  Index count = 1;
  for (const Index extent : extents) {
    if (extent > max_length / count) return std::nullopt;
    count *= std::max<Index>(extent, 1);
  }
  return std::ranges::count(extents, 0) == 0 ? count : 0;
}

Index checked_product(std::span<const Index> extents, std::string_view name) {
  const auto negative = std::ranges::find_if(extents, [](Index extent) { return extent < 0; });
  const std::optional<Index> count = element_count({extents.begin(), negative});
  if (!count) {
    throw ValueError(
        fmt::format("{}: the shape {} is past the limit of 2^48 elements; work in smaller pieces", name,
                    text_of(extents)));
  }
  if (negative != extents.end()) {
    throw ShapeError(
        fmt::format("{}: the shape {} has a negative extent; pass zero or more", name, text_of(extents)));
  }
  return *count;
}

Form host_form(Extents extents, std::string_view name) {
  const Index count = checked_product(Shape(extents), name);
  return {std::move(extents), {.bound = count}};
}

Form form_with_rows(const Length& rows, Extents extents, std::string_view name) {
  extents.front() = rows.device ? 1 : rows.bound;
  Form form = host_form(std::move(extents), name);
  if (!rows.device) return form;
  const Index inner = form.length.bound;
  if (inner == 1) {
    form.length = rows;
  } else if (const auto whole = undone(rows.device, Op::Divide, inner)) {
    form.length = *whole;
  } else if (rows.bound <= max_length / inner) {
    form.length = bounded_length(rows.device * make_size(inner), rows.bound * inner, rows.inherited);
  } else {
    form.length = multiply_length(rows, inner, name);
  }
  form.extents.front() = form.length.bound / inner;
  return form;
}

std::shared_ptr<const Shape> shared_shape(const Extents& extents) {
  return extents.size() == 1 ? nullptr : std::allocate_shared<Shape>(support::Recycling<Shape>(), extents);
}

Ref with_shape(Ref x, const Extents& extents) {
  const Shape* own = node(x).shape.get();
  if (own != nullptr && std::ranges::equal(*own, extents)) return x;
  return noted(std::move(x), shared_shape(extents));
}

Ref with_shape_of(Ref x, const Node& like) { return noted(std::move(x), like.shape); }

std::string text_of(std::span<const Index> extents) { return fmt::format("({})", fmt::join(extents, ", ")); }

std::string text_of(const Form& form) {
  return fmt::format("({}{})", form.length.device ? "up to " : "", fmt::join(form.extents, ", "));
}

}  // namespace fusevec::graph
