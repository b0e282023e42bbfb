#pragma once

#include "plan/program.hpp"

namespace fusevec::plan {

struct Mark {
  bool live = false;
  bool root = false;
  /// Computed by one kernel only; the others read it from memory. The rest is computed wherever it is needed.
  bool once = false;
  /// Every reader may discard it, so its faults must travel with its value.
  bool discardable = false;
  /// Its faults end a loop, so they must travel with its value too.
  bool feeds_loop = false;
  /// Computing it runs a loop, which must be skipped where the value is discarded.
  bool loops = false;
  /// A scatter into donated memory whose other operands read donated memory: they must be complete before it
  /// starts.
  bool reads_own_base = false;
};

/// Whether a kernel has to be found for the term.
bool is_unit(const Program& program, const std::vector<Mark>& marks, int term);

/// What a term adds to the size of a kernel, in operations.
int weight_of(const Term& term);

/// Decides which terms are computed once, so that inlining the rest neither multiplies work nor outgrows a
/// kernel.
std::vector<Mark> mark(const Program& program, bool fuse);

}  // namespace fusevec::plan
