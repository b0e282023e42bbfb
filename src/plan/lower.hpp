#pragma once

#include "plan/group.hpp"
#include "plan/values.hpp"

namespace fusevec::plan {

/// Builds the step for group `number`, and its kernel if it has one. All later groups must have been lowered.
Step lower(const Layout& layout, const Group& group, int number, Plan& plan);

}  // namespace fusevec::plan
