// The public class Shape.

#include "fusevec/shape.hpp"

#include <fmt/format.h>

#include <ostream>

#include "fusevec/errors.hpp"
#include "graph/form.hpp"

namespace fusevec::qualified {
namespace {

graph::Extents values_of(std::initializer_list<detail::Whole> extents) {
  graph::Extents values;
  for (const detail::Whole extent : extents) values.push_back(extent.value);
  return values;
}

}  // namespace

Shape::Shape(std::initializer_list<detail::Whole> extents) : Shape(values_of(extents)) {}

Shape::Shape(std::span<const Index> extents) : rank_(static_cast<int>(extents.size())) {
  if (extents.size() > max_rank) {
    throw ShapeError(fmt::format("the shape {} has {} axes, and the limit is {}; merge some with reshape",
                                 graph::text_of(extents), extents.size(), max_rank));
  }
  std::copy(extents.begin(), extents.end(), extents_.begin());
}

Index Shape::operator[](Index axis) const {
  if (axis >= -rank_ && axis < rank_) return extents_[axis < 0 ? axis + rank_ : axis];
  throw ShapeError(fmt::format("there is no axis {} in the shape {}", axis, graph::text_of(*this)));
}

Index Shape::element_count() const { return graph::checked_product(*this, "Shape::element_count"); }

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << graph::text_of(shape); }

}  // namespace fusevec::qualified
