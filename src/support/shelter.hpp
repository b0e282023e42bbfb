#pragma once

#include <functional>

namespace fusevec::support {

/// Calls `work` on this thread, sheltered from the state that the application has left it in: in the default
/// float mode, with megabytes of stack, and with other threads' forks held back. Throws OutOfMemory.
void run_sheltered(const std::function<void()>& work);

/// The same without the allocation that a std::function may make.
template <class Work>
void sheltered(const Work& work) {
  run_sheltered(std::cref(work));
}

}  // namespace fusevec::support
