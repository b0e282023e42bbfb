#pragma once

// Some elements of an array's order, found without sorting all of it.

#include "ops/record.hpp"

namespace fusevec::ops {

/// A shorter array is just sorted.
inline constexpr Index least_to_select = Index{1} << 14;

/// At most `count`.
Length at_most_of(const Length& length, Index count);

/// Of the blocks among which `count` of `length` elements are looked for; zero if a sort is better.
Index block_size(Index length, Index count);

/// The first `count` elements of `argsort(x, ordering)`, or all of them.
Ref first_positions(const Fields& x, Index count, const detail::Ordering& ordering, std::string_view name);

/// Two neighbours in `argsort(x)`, as single values. Where there is no second, it is the first.
struct Neighbours {
  Ref first, second;
};
/// `rank` is a single I64. If it is out of range, they are no use, but no fault either.
Neighbours positions_at_rank(const Fields& x, const Ref& rank);

/// `plain` is what `cut` makes of the first `count` elements of `x`. Gives that, in a form that need not sort
/// where `x` comes from a sort.
Fields or_selected_head(Fields plain, const Fields& x, Index count, const std::function<Ref(Ref)>& cut);
/// Likewise for the element of `x` at `rank`, which is zero unless that is `inside`.
Fields or_selected_element(Fields plain, const Fields& x, const Ref& rank, const Ref& inside);

}  // namespace fusevec::ops
