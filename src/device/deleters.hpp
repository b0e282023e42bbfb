#pragma once

// Another library's deleter may take a lock, such as Python's, whose holder is waiting for one of ours or to
// fork. So a deleter runs only once its thread has left the library.

#include <cstdint>
#include <functional>

#include "fusevec/errors.hpp"

namespace fusevec::device {

void run_deleter(std::function<void()> deleter);
/// How many have run on this thread.
std::uint64_t deleters_run();

/// If `work` runs out of memory while deleters wait for it to end, it is tried again after them.
template <class Work>
auto retry_after_deleters(const Work& work) {
  const std::uint64_t before = deleters_run();
  try {
    return work();
  } catch (const OutOfMemory&) {
    if (deleters_run() == before) throw;
  }
  return work();
}

}  // namespace fusevec::device
