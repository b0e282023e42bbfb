#pragma once

#include "plan/slots.hpp"

namespace fusevec::plan {

/// Names slots and steps by what they compute, for `explain`, the log and profilers.
void name_slots_and_steps(const Program& program, const Slots& slots, Plan& plan);

}  // namespace fusevec::plan
