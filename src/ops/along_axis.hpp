#pragma once

#include "ops/shapes.hpp"

namespace fusevec::ops {

/// A result whose elements come from those of a source along one axis, and may be more or fewer there.
class AlongAxis {
 public:
  /// The host knows the source's extent along `axis` and the result's, unless that is axis 0.
  AlongAxis(const Form& source, int axis, const Length& extent, std::string_view name);

  const Form& result() const { return result_; }
  // Arrays with the length of the result, in a shape of their own:
  /// Each element's place along the axis, plus `offset`.
  Ref coordinate(Index offset = 0) const;
  /// The element of `each`, a flat array, for that place.
  Ref spread(Ref each) const;
  /// The source at `place` along the axis, which is in range where `when` holds.
  Fields read(Fields source, const Ref& place, const Ref& when, std::uint8_t flags) const;

  /// Gives such arrays the shape of the result.
  Fields finish(Fields x) const { return with_shape(std::move(x), result_.extents); }

 private:
  Extents strides(Index outer, Index own, Index inner) const;

  Index source_extent_;
  Form result_;
  Form merged_;  ///< As [outer, extent, inner], without the first for axis 0.
};

}  // namespace fusevec::ops
