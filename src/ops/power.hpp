#pragma once

// Powers whose exponent is a small whole number that the host knows, by multiplying.

#include "ops/record.hpp"

namespace fusevec::ops {

/// `base` to the power `exponent`, two floats or two complex numbers; null if multiplying will not do.
/// The exponent stays a kernel argument, so each range of exponents shares one kernel.
Ref whole_power(const Ref& base, const Ref& exponent);

}  // namespace fusevec::ops
