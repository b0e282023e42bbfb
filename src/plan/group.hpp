#pragma once

#include "plan/stage.hpp"

namespace fusevec::plan {

struct GroupTag {
  static constexpr char prefix = 'g';
};
using GroupId = support::Id<GroupTag>;

/// The units of one kernel, operands first.
struct Group {
  std::vector<TermId> units;
  DomainId domain;
  Delay ends;    ///< Its term is set if a later group waits for that.
  TermId lines;  ///< As in a Placement.
};

/// In the order in which they run.
struct Groups {
  Table<GroupId, Group> all;
  Table<TermId, GroupId> of;  ///< Each unit, and each of its Fields.
};

/// Gathers units with one placement into kernels of a size that compiles and runs well.
Groups group(const Program& program, const Marks& marks, const Placements& placements, bool fuse);

}  // namespace fusevec::plan
