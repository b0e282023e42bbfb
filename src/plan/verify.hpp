#pragma once

// What must hold after each pass. Each throws an InternalError that names what does not.

#include "plan/assign_slots.hpp"

namespace fusevec::plan {

void verify(const Program& program);
void verify(const Program& program, const Uses& uses);
void verify(const Program& program, const Overwrites& overwrites);
void verify(const Program& program, const Marks& marks);
void verify(const Program& program, const Marks& marks, const Placements& placements);
void verify(const Program& program, const Marks& marks, const Groups& groups);
void verify(const Program& program, const Storage& storage);
void verify(const Step& step);
void verify(const Plan& plan);

}  // namespace fusevec::plan
