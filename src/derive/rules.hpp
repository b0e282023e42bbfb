#pragma once

// From the cotangent of a node to that of one of its operands. Arrays are flat here: a node's shape means
// nothing, so the rules use only builders that ignore it.

#include "ops/derivatives.hpp"

namespace fusevec::derive {

using namespace ops;

/// `operands` and `result` are the values of an Operation, as arrays if a callable computed them.
Cotangent through_operation(Op op, std::size_t operand, const Fields& operands, const Ref& result,
                            const Cotangent& cotangent);

Cotangent through_view(const Node& view, const Cotangent& cotangent);
Cotangent through_neighbour(const Node& neighbour, const Cotangent& cotangent);
Cotangent through_read(const Length& source, const Ref& index, const Ref& when, const Cotangent& cotangent);
Cotangent through_compact(const Node& compact, const Cotangent& cotangent);
/// To its base, or else to its values.
Cotangent through_scatter(const Node& scatter, bool to_base, const Cotangent& cotangent);

}  // namespace fusevec::derive
