#pragma once

// A logarithm, sine and cosine made of basic arithmetic. A math library's differ between devices, and even
// between its vector and scalar versions; these give the same bits everywhere. They take F32 or F64.

#include "graph/node.hpp"

namespace fusevec::ops {

/// `x` is positive, finite and not subnormal.
graph::Ref series_log(const graph::Ref& x);

struct CirclePoint {
  graph::Ref cosine;
  graph::Ref sine;
};

/// `turns` is in [0, 1].
CirclePoint circle_point(const graph::Ref& turns);

}  // namespace fusevec::ops
