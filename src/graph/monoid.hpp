#pragma once

// Recognises an operator or a comparator by its traced body, so that a lambda is as fast as std::plus<>.

#include <optional>

#include "graph/node.hpp"

namespace fusevec::graph {

/// Add, Multiply, Minimum, Maximum, BitAnd, BitOr or BitXor, if `body` is just that of the two Parameters.
/// Each is commutative and has an exact identity.
std::optional<Op> recognise_operator(const Ref& body, const Ref& left, const Ref& right);

/// Less or Greater, if `body` is just that comparison of `left` with `right`.
std::optional<Op> recognise_comparison(const Ref& body, const Ref& left, const Ref& right);

/// The value that leaves every bit of the other operand as it is, for an operator that is recognised.
Ref identity_of(Op op, Type type);

}  // namespace fusevec::graph
