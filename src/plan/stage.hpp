#pragma once

#include "plan/mark.hpp"
#include "plan/reasons.hpp"

namespace fusevec::plan {

/// A term that a reader must wait for, and why.
struct Delay {
  TermId term;
  EndReason reason = EndReason::Complete;
};

/// Units of one stage and domain can share a kernel. A stage's inputs are complete before it starts.
struct Placement {
  int stage = 0;
  DomainId domain;  ///< What the kernel walks; none for arithmetic on single values, which any kernel can do.
  Delay delay;      ///< What keeps it out of an earlier stage, if anything does.
  /// The first term with the trait Along whose lines the kernel must walk. The unit may then have one element
  /// for each of its totals, rather than for each position of the domain.
  TermId lines;

  bool operator==(const Placement& other) const {
    return stage == other.stage && domain == other.domain && lines == other.lines;
  }
};
using Placements = Table<TermId, Placement>;

/// Places each unit as early as its inputs allow, then later where that saves a temporary or a kernel.
Placements stage(const Program& program, const Marks& marks);

}  // namespace fusevec::plan
