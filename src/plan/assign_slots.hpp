#pragma once

#include "plan/group.hpp"
#include "plan/plan.hpp"

namespace fusevec::plan {

/// Where a term is in memory, if it is.
struct Home {
  SlotId value;  ///< What a kernel stores. For a Buffer that is a copy.
  SlotId input;  ///< Of a Buffer.
  SlotId fault_code, fault_value;
  std::vector<Sorted> sorted;  ///< Of what stands alone, which writes all its results, wanted or not.
};

struct Awaited {
  DomainId domain;
  Wait wait;
};

struct Storage {
  Table<SlotId, Slot> slots;
  Table<TermId, Home> homes;
  std::vector<Plan::Output> outputs;
  /// The lengths that the host must learn before it can queue each group.
  Table<GroupId, std::vector<Awaited>> waits;
};

/// Whether group `reader` takes the term from memory, where it could also compute it.
bool is_stored(const Program& program, const Marks& marks, const Groups& groups, TermId term, GroupId reader);

/// Gives a slot to each input, each result, and each term that a later group takes from memory. A term that
/// is computed once and read only in its own kernel, as `x * y` may be in `sum(x * y)`, gets none.
Storage assign_slots(const Program& program, const Marks& marks, const Groups& groups);

}  // namespace fusevec::plan
