#pragma once

// Views with any number of axes.

#include "graph/form.hpp"

namespace fusevec::graph {

/// Where the elements of a shape lie in a flat array.
struct Strided {
  Extents strides;
  Index offset = 0;
  Ref moving;  ///< A single I64 that adds to the offset, if the host does not know all of that.
};

/// The array of that form, whose elements the caller keeps within `source`. Axes that are consecutive there
/// become one, and a view that changes nothing is no node.
Ref make_strided(Ref source, const Strided& layout, const Form& form, std::string_view name);

/// An array, and where the elements of `x` lie in it. That is the source of a view whose axes line up with
/// its shape, so that a view of a view is one view, and otherwise `x` itself.
std::pair<Ref, Strided> layout_of(const Ref& x);

}  // namespace fusevec::graph
