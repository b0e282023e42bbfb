#pragma once

#include "plan/program.hpp"

namespace fusevec::plan {

/// Keeps the loops of a masked scatter under its mask. In `v = scatter(v, i, f(v[j]), m)` the values are
/// stored before the scatter starts, so they become `where(m, f(v[j]), 0)`.
Program guard_loops(Program program);

}  // namespace fusevec::plan
