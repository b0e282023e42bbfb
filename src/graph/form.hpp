#pragma once

// An array is flat and row-major, and its shape is a note on its node. Only axis 0 may depend on data.

#include <optional>
#include <span>

#include "graph/node.hpp"
#include "support/recycling.hpp"

namespace fusevec::graph {

/// A number for each axis.
using Extents = support::ShortVector<Index>;

/// A shape with the length that it has. Where that has a device, the extent of axis 0 is a bound, and no
/// other extent is zero.
struct Form {
  Extents extents;
  Length length;

  int rank() const { return static_cast<int>(extents.size()); }
  /// The product of the extents from axis `first` up to `end`.
  Index product(int first, int end) const;
  /// The elements that one step along `axis` passes.
  Index inner(int axis) const { return product(axis + 1, rank()); }
  /// The extent of axis 0.
  Length rows() const;
  /// The `inner` of each axis.
  Extents strides() const;
};

Form form_of(const Ref& array);
/// Throws if an extent is negative, or the elements or axes are too many.
Form host_form(Extents extents, std::string_view name);
/// The same, with `rows` for the extent of axis 0. No other extent may be zero if that has a device.
Form form_with_rows(const Length& rows, Extents extents, std::string_view name);
/// None if the extents that are not zero multiply to more than the limit.
std::optional<Index> element_count(std::span<const Index> extents);
/// Throws if an extent is negative, or those that are not zero multiply to more than the limit.
Index checked_product(std::span<const Index> extents, std::string_view name);

/// What a node notes of these extents.
std::shared_ptr<const Shape> shared_shape(const Extents& extents);
/// `x`, which has that many elements, with these extents.
Ref with_shape(Ref x, const Extents& extents);
/// `x` with the shape of `like`.
Ref with_shape_of(Ref x, const Node& like);

/// As `(2, 3)`.
std::string text_of(std::span<const Index> extents);
std::string text_of(const Form& form);

}  // namespace fusevec::graph
