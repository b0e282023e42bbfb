#pragma once

// Equal bins for integers, with edges that are never rounded.

#include "ops/record.hpp"

namespace fusevec::ops {

struct Binned {
  Ref bin;  ///< In range even where the element is not counted.
  Ref counted;
};

/// Whether [low, high] is a range that `integer_bins` takes, and lies too far out for edges in double.
bool needs_integer_bins(long double low, long double high);

/// The floor of (x - low) * bins / (high - low), with `high` in the last bin.
Binned integer_bins(Ref x, Index bins, long double low, long double high);

}  // namespace fusevec::ops
