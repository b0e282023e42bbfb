#pragma once

#include "plan/stage.hpp"

namespace fusevec::plan {

/// The units of one kernel, operands first.
struct Group {
  std::vector<int> units;
  int domain = none;
  bool cut = false;  ///< It ends because it is full, not because of what comes next.
};

/// Gathers units with one placement into kernels of a size that compiles and runs well, in the order they
/// run.
std::vector<Group> group(const Program& program, const std::vector<Mark>& marks,
                         const std::vector<Placement>& placements, bool fuse);

}  // namespace fusevec::plan
