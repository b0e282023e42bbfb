#pragma once

#include "plan/program.hpp"

namespace fusevec::plan {

/// What its readers need of a term.
struct Use {
  bool live = false;
  bool root = false;
  int readers = 0;  ///< `x * x` reads `x` once.
  /// Every reader may discard it, as `x[i]` in `where(i < n, x[i], 0)`. Its faults travel with its value.
  bool discardable = false;
  /// Its faults end a loop, so they must travel with its value too.
  bool feeds_loop = false;
  bool is_key = false;  ///< Of a table, whose passes each compute it afresh.
  /// It is computed down columns, where each column repeats what is the same along a line.
  bool feeds_columns = false;
  /// A sort, a scatter or the host takes it from memory.
  bool in_memory = false;
  /// Something reads it that is computed for each position, step or call.
  bool by_array = false;

  // Reads at other positions:
  int other_positions = 0;  ///< How many times over they compute it, as far as that can be told.
  bool gathered = false;    ///< By `x[i]`, for more than a few elements.
  bool often = false;       ///< Four times over or more, as by `repeat`.
  bool in_loop = false;

  bool is_shared() const { return readers + (root ? 1 : 0) > 1; }
};
using Uses = Table<TermId, Use>;

Uses find_uses(const Program& program);

}  // namespace fusevec::plan
