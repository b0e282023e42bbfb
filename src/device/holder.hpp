#pragma once

#include <mutex>
#include <utility>

#include "device/work.hpp"
#include "support/fork.hpp"

namespace fusevec::device {

/// The memory of an array. Any thread may replace it by a smaller copy, once the array's length is known.
class Holder {
 public:
  explicit Holder(MemoryPtr memory) : memory_(std::move(memory)) {}

  MemoryPtr memory() const {
    const std::lock_guard lock(mutex_);
    return memory_;
  }
  /// For a writer, or whoever hands out its address: it is never replaced from now on.
  MemoryPtr fixed_memory() {
    const std::lock_guard lock(mutex_);
    fixed_ = true;
    return memory_;
  }
  /// Takes what `copy()` gives, unless `old` has been fixed or replaced meanwhile.
  template <class Copy>
  void replace(const MemoryPtr& old, const Copy& copy) {
    const std::lock_guard lock(mutex_);
    if (!fixed_ && memory_ == old) memory_ = copy();
  }

 private:
  mutable support::Mutex mutex_;
  MemoryPtr memory_;  // null for an array of no elements that belongs to no device
  bool fixed_ = false;
};

}  // namespace fusevec::device
