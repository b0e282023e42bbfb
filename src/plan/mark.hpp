#pragma once

#include "plan/order_overwrites.hpp"

namespace fusevec::plan {

/// Why one kernel computes a term, and the others read it from memory. Other terms are inlined.
enum class Once : std::uint8_t {
  No,
  Boundary,
  InMemory,
  Costly,
  Inexact,
  TooLarge,
  TooDeep,
  Unfused,
  BeforeOverwrite
};

struct Mark : Use {
  Once why_once = Once::No;
  /// Computing it runs a loop, which must be skipped where the value is discarded.
  bool loops = false;
  bool reads_own_base = false;  ///< It is in `Overwrites`.

  bool once() const { return why_once != Once::No; }
};
using Marks = Table<TermId, Mark>;

/// Whether a kernel has to be found for the term.
bool is_unit(const Program& program, const Marks& marks, TermId term);

/// What a term adds to the size of a kernel, in operations.
int weight_of(const Term& term);

/// Chooses the terms to compute once, so that inlining the rest neither multiplies work nor fills a kernel.
Marks mark(const Program& program, const Uses& uses, const Overwrites& overwrites, Mode mode, bool on_cpu);

}  // namespace fusevec::plan
