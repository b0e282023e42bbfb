#pragma once

// What each pass gives, as text for tests and for people. docs/architecture.md shows how to read it.

#include "plan/assign_slots.hpp"

namespace fusevec::plan {

std::string print(const Program& program);
std::string print(const Program& program, const Uses& uses);
std::string print(const Program& program, const Overwrites& overwrites);
std::string print(const Program& program, const Marks& marks);
std::string print(const Program& program, const Marks& marks, const Placements& placements);
std::string print(const Program& program, const Marks& marks, const Groups& groups);
std::string print(const Program& program, const Storage& storage);
std::string print(const Step& step);
std::string print(const Plan& plan);

}  // namespace fusevec::plan
