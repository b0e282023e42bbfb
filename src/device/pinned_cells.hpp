#pragma once

#include <mutex>
#include <vector>

#include "device/driver.hpp"
#include "support/fork.hpp"

namespace fusevec::device {

/// Small pieces of pinned host memory. Pinning is slow, so they come a page at a time and are never freed.
class PinnedCells {
 public:
  static constexpr std::size_t cell_bytes = 64;

  explicit PinnedCells(Driver& driver) : driver_(driver) {}

  /// Null if pinned memory has run out.
  std::byte* take();
  /// Once no queued work uses it.
  void give(std::byte* cell);

 private:
  Driver& driver_;
  support::Mutex mutex_;
  std::vector<std::byte*> free_;
};

}  // namespace fusevec::device
