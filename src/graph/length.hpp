#pragma once

// Lengths, on the host or on the device, and the ways to make one from others.

#include <string_view>

#include "graph/node.hpp"

namespace fusevec::graph {

/// Throws if `count` is negative or past the limit.
Length host_length(Index count, std::string_view name);
/// The length that the single I64 `count` gives, with a fault if it is negative or past the limit.
Length checked_length(const Ref& count, std::string_view name);
/// The length that the single I64 `count` gives, where the caller knows that it lies in [0, bound].
Length bounded_length(const Ref& count, Index bound, bool inherited);

/// As a single I64.
Ref length_value(const Length& length);

/// The length of arrays that are walked together: a ShapeError now, or a fault later, if they differ.
Length match_lengths(const Length& a, const Length& b, std::string_view name);
Length add_lengths(const Length& a, const Length& b, std::string_view name);
Length multiply_length(const Length& length, Index times, std::string_view name);

/// The narrower of I32 and I64 that holds every count up to `length`.
inline Type counter_type(const Length& length) {
  return length.bound < Index{1} << 31 ? Type::I32 : Type::I64;
}

}  // namespace fusevec::graph
