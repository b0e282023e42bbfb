#pragma once

// Sums of floats by index that have the same bits on every run. The CPU adds in a fixed order. A GPU adds
// integers, for which the order does not matter.

#include "ops/writes.hpp"

namespace fusevec::ops {

/// F64s, of floats of any width. The writes are those of groups, and `again` is as for `greatest_rows`.
Ref repeatable_sums(const Writes& writes, const Writes& again, const Ref& x);
/// The same over `counts`, which are F64s, with no overflow on the way.
Ref repeatable_means(const Writes& writes, const Writes& again, const Ref& x, const Ref& counts);

}  // namespace fusevec::ops
