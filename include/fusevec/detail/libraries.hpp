#pragma once

// Matrix products and derivatives without their C++ types. See ops.hpp.

#include "fusevec/detail/ops.hpp"

namespace fusevec::detail {

/// Both factors are converted to `type`, which the result has.
FUSEVEC_API Ref matmul(Ref left, Ref right, Type type);

/// The one result of `f(arguments)`, and then its derivative by each argument, weighted by `cotangent`. If
/// that is null, the result must be one value.
FUSEVEC_API Fields differentiate(Fields arguments, Callable f, Ref cotangent);
FUSEVEC_API Fields stop_gradient(Fields x);

}  // namespace fusevec::detail
