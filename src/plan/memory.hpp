#pragma once

#include "plan/plan.hpp"

namespace fusevec::plan {

/// Lets results take over the memory of what their step reads last, and releases each temporary after its
/// last use. `replaces` has, for each output, the donated input that it may overwrite, or none.
void plan_memory(Plan& plan, const std::vector<int>& replaces);

}  // namespace fusevec::plan
