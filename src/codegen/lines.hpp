#pragma once

// The generated struct of a kernel that walks lines. skeletons/shared/lines.cuh says what it holds.

#include "codegen/writer.hpp"

namespace fusevec::codegen {

/// The values that a phase consumes for each element. The last phase is the main one, after the folds.
std::vector<ValueId> results_of_phase(const Kernel& kernel, int phase);
/// Whether the value is computed once for each line or total, and not for each element.
bool is_per_line(const Instruction& value);

/// `lanes` lines are at hand together, and `slots` elements are kept.
void write_lines(Writer& writer, int lanes, int slots, std::vector<Member> members = {});
/// For the kept gathers whose consecutive lines are neighbours in memory, and whose index is plain to find.
void write_preload_across(Writer& writer);

}  // namespace fusevec::codegen
