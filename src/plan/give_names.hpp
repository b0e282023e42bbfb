#pragma once

#include "plan/lower.hpp"

namespace fusevec::plan {

/// Names slots and steps by what they compute, for `explain`, the log and profilers. `awaited` has, for each
/// step, the term that a later one waits for.
Plan give_names(const Layout& layout, const std::vector<TermId>& awaited, Plan plan);

}  // namespace fusevec::plan
