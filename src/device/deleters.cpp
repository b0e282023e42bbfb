#include "device/deleters.hpp"

#include <utility>

#include "device/timeline.hpp"
#include "support/fork.hpp"

namespace fusevec::device {
namespace {

thread_local std::uint64_t count = 0;

}  // namespace

void run_deleter(std::function<void()> deleter) {
  support::ForkDelay::afterwards([deleter = std::move(deleter)] {
    ++count;
    ignore_failure(deleter);
  });
}

std::uint64_t deleters_run() { return count; }

}  // namespace fusevec::device
