#pragma once

#include "graph/signature.hpp"

namespace fusevec::runtime {

/// Call it for each graph that needs new kernels. It warns, once in a process, of a loop that keeps its state
/// in a lazy expression, and so compiles and computes all its earlier steps again at each one.
void watch_for_lazy_state(const graph::Walk& walk);

}  // namespace fusevec::runtime
