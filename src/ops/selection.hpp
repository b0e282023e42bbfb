#pragma once

#include "ops/shapes.hpp"

namespace fusevec::ops {

/// What the selectors of `x(...)` pick.
struct Picked {
  Form source;
  Mapping mapping;
  Ref valid;  ///< Whether the Vals among them are in range, with a fault where they are not.
};

/// Conforms `x`, and waits for its axis 0 unless the selectors leave that whole.
Picked pick(Fields& x, std::span<const detail::Selector> selectors, std::string_view name);

}  // namespace fusevec::ops
