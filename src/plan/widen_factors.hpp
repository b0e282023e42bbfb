#pragma once

#include "plan/program.hpp"

namespace fusevec::plan {

/// Converts the 16-bit factors of matrix products to F32, where the target's BLAS does not take them.
Program widen_factors(Program program, const Target& target);

}  // namespace fusevec::plan
