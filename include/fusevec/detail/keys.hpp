#pragma once

// Selections, sets, groups and joins, without their C++ types. See ops.hpp.

#include <memory>

#include "fusevec/detail/axes.hpp"

namespace fusevec::detail {

// Ranks. `q` is F64: one value, or an array.
FUSEVEC_API Fields head(Fields x, Index count);
FUSEVEC_API Fields descending(Fields x);
FUSEVEC_API std::pair<Fields, Fields> top_k(Fields x, Index k, Ordering order);
FUSEVEC_API std::pair<Fields, Fields> top_k(Fields x, Index k, Ordering order, const Axis& axis);
FUSEVEC_API Fields nth_element(Fields x, Ref n, Ordering order);
FUSEVEC_API Ref quantile(Ref x, Ref q, Type result, std::string_view name);
FUSEVEC_API Ref quantile(Ref x, double q, Type result, Over over, std::string_view name);

/// The sorted elements, and their positions.
FUSEVEC_API std::pair<Fields, Fields> sort_segments(Fields x, Segments segments, Ordering order,
                                                    std::string_view name);
FUSEVEC_API Ref run_offsets(Fields keys, Callable equal);

// Of sorted arrays
FUSEVEC_API Fields set_union(Fields x, Fields y, Ordering order);
FUSEVEC_API Fields set_intersection(Fields x, Fields y, Ordering order);
FUSEVEC_API Fields set_difference(Fields x, Fields y, Ordering order);
FUSEVEC_API Fields set_symmetric_difference(Fields x, Fields y, Ordering order);

FUSEVEC_API Fields distinct(Fields x);
FUSEVEC_API Ref count_distinct(Fields x);

// Groups. `mask` may be null.
struct GroupTable;
using SharedGroups = std::shared_ptr<const GroupTable>;
FUSEVEC_API SharedGroups group_by(Fields keys, Ref mask);
FUSEVEC_API Fields group_keys(const SharedGroups& groups);
FUSEVEC_API Ref group_ids(const SharedGroups& groups);
FUSEVEC_API Ref group_counts(const SharedGroups& groups);
/// `x` is already cast to its accumulator's type.
FUSEVEC_API Ref group_sums(const SharedGroups& groups, Ref x);
FUSEVEC_API Ref group_means(const SharedGroups& groups, Ref x, Type result);
/// `op` is Minimum or Maximum.
FUSEVEC_API Fields group_extremes(const SharedGroups& groups, Op op, Fields x);
FUSEVEC_API Ref group_extreme_positions(const SharedGroups& groups, Op op, Fields x);
FUSEVEC_API Fields group_totals(const SharedGroups& groups, Fields x, Callable op);

// Joins. `left` has the common type of both sides.
struct JoinTable;
using SharedJoin = std::shared_ptr<const JoinTable>;
FUSEVEC_API SharedJoin lazy_join_table(Fields right, std::string_view name);
FUSEVEC_API SharedJoin evaluated_join_table(Fields right);
FUSEVEC_API Ref index_of(const SharedJoin& right, Fields left, std::string_view name);
FUSEVEC_API std::pair<Fields, Fields> inner_join(const SharedJoin& right, Fields left);
FUSEVEC_API std::pair<Fields, Fields> left_join(const SharedJoin& right, Fields left);

}  // namespace fusevec::detail
