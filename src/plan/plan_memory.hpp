#pragma once

#include "plan/plan.hpp"

namespace fusevec::plan {

/// Lets results take over the memory that their step reads last, and releases each temporary when done.
Plan plan_memory(Plan plan);

}  // namespace fusevec::plan
