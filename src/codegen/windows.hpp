#pragma once

// A window is a read at the position plus an offset, wherever that lies inside its array: a part of a concat,
// or a long shift. On the CPU it becomes a masked load, and one that is masked off still takes some
// processors a hundred times as long if no page is mapped at its address. So for a run of positions that
// misses the window, `aim` adds an offset that points its loads at memory which is mapped.

#include <optional>

#include "codegen/writer.hpp"

namespace fusevec::codegen {

/// The member of `Fused` that holds that offset, if the Gather is a window.
std::optional<std::string> offset_of_window(const Kernel& kernel, const Instruction& gather);

/// Writes those members, `has_windows` and `aim`.
void write_windows(Writer& writer);

}  // namespace fusevec::codegen
