#pragma once

#include "plan/assign_slots.hpp"

namespace fusevec::plan {

/// What the passes before lowering have decided.
struct Layout {
  const Program& program;
  const Marks& marks;
  const Groups& groups;
  const Storage& storage;
};

/// Builds the step for one group, and its kernel if it has one. It needs no other group to have been lowered.
Step lower(const Layout& layout, GroupId group, const Target& target);

}  // namespace fusevec::plan
