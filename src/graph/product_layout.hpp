#pragma once

#include <array>

#include "fusevec/detail/ref.hpp"

namespace fusevec::graph {

/// `groups` times `batch` products of (rows, depth) by (depth, columns), whose results are dense and
/// row-major. All numbers count elements, and all but offsets and steps fit an `int`. None is negative.
struct ProductLayout {
  struct Factor {
    Index offset = 0;
    Index transposed = 0;  ///< 1 if its columns are consecutive in memory, rather than its rows.
    Index leading = 0;     ///< From one of those to the next; at least their length.
    Index group_step = 0, batch_step = 0;

    /// Of the first element of that matrix.
    Index start(Index group, Index number) const { return offset + group * group_step + number * batch_step; }
  };
  using Numbers = std::array<Index, 15>;

  Index rows = 1, depth = 1, columns = 1, groups = 1, batch = 1;
  Factor left, right;
};
static_assert(sizeof(ProductLayout) == sizeof(ProductLayout::Numbers));

}  // namespace fusevec::graph
