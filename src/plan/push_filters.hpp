#pragma once

#include "plan/program.hpp"

namespace fusevec::plan {

/// Moves a filter's consumers before it. `filter(x, m) + 1` becomes `filter(x + 1, m)`, which needs no second
/// kernel, and `sum(filter(x, m))` becomes `sum(where(m, x, 0))`, which needs no filter.
Program push_filters(Program program);

}  // namespace fusevec::plan
