#pragma once

#include "codegen/writer.hpp"

namespace fusevec::codegen {

/// For the CPU: `search`, which runs the kernel's `searches` for up to `search_span` elements. Their results
/// stay in a `Searched` for the calls on those elements that follow.
void write_searches(Writer& writer);

}  // namespace fusevec::codegen
