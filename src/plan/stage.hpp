#pragma once

#include <compare>

#include "plan/mark.hpp"

namespace fusevec::plan {

/// Units with one placement can share a kernel, and every input of a stage is complete in the stages before.
struct Placement {
  int stage = 0;
  int domain =
      none;  ///< What the kernel walks; none for arithmetic on single values, which any kernel can do.

  auto operator<=>(const Placement&) const = default;
};

/// Places each unit as early as its inputs allow, then moves it later where that saves a temporary or a
/// kernel.
std::vector<Placement> stage(const Program& program, const std::vector<Mark>& marks);

}  // namespace fusevec::plan
