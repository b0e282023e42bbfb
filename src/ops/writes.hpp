#pragma once

// Values that are combined into the elements of an array by index.

#include "ops/operator.hpp"

namespace fusevec::ops {

/// Where some rows go. Both arrays have `length`, and the index is within `target` wherever the mask holds.
struct Writes {
  Length length, target;
  Ref index, mask;
  /// Set for the rows of groups, to their number. All aggregates have this one node, so equal ones merge.
  Ref rows;

  /// `value` is a single value or has that length, as do all below.
  Ref into(Ref base, const Ref& value, ScatterOp op) const;
  /// The same on a base that needs no kernel.
  Ref into_zeros(const Ref& value, ScatterOp op) const;
  Fields assigned(Fields base, const Fields& values) const;
  Writes only_where(const Ref& condition) const;
  /// At each row, its element of `totals`.
  Ref spread(const Ref& totals) const { return make_read(totals, index, mask); }
};

/// For each element of the target, the earliest or the latest of the rows with the greatest keys, or -1.
/// `again` equals `writes`, and serves all passes over the rows but the first.
Ref greatest_rows(const Writes& writes, const Writes& again, const Fields& keys, bool latest);

/// `base` with `values` combined into it. For groups, the result is the same on every run.
Fields combined_into(Fields base, const Writes& writes, const Writes& again, const Fields& values,
                     const Operator& op);

}  // namespace fusevec::ops
