#pragma once

#include <cstddef>
#include <functional>

namespace fusevec::support {

/// How many threads work at once: FUSEVEC_THREADS, else one for each processor that the process's affinity
/// and CPU quota allow. Throws ValueError.
int thread_count();

/// Calls `function(i)` for each i below `count`, on up to that many threads, for slow work that may block.
/// Once a call throws no more are begun, and the exception of the lowest i is rethrown.
void parallel_for_each(std::size_t count, const std::function<void(std::size_t)>& function);

}  // namespace fusevec::support
