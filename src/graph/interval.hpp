#pragma once

// Interval arithmetic on integer nodes. A value that is never computed, such as a position in an empty array,
// has its high end below its low end. A U64 that may pass 2^63 has the default Interval.

#include "graph/node.hpp"

namespace fusevec::graph {

constexpr bool is_empty(Interval interval) { return interval.high < interval.low; }

/// Every value of `type`.
constexpr Interval range_of(Type type) {
  if (type == Type::Bool) return {0, 1};
  if (!is_integer(type) || size_of(type) == 8) return {};
  const Index values = Index{1} << (8 * size_of(type));
  return is_signed(type) ? Interval{-values / 2, values / 2 - 1} : Interval{0, values - 1};
}

/// The smallest interval that holds both.
Interval hull(Interval a, Interval b);

/// What `op` can give, for a result of an integer type.
Interval interval_of(Op op, Type result, const Fields& operands);

/// Whether the integer `x` is certain to lie in [0, end).
bool lies_below(const Ref& x, Index end);

}  // namespace fusevec::graph
