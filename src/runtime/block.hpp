#pragma once

#include <mutex>
#include <utility>

#include "device/device.hpp"

namespace fusevec::runtime {

/// The storage of Buffer nodes. Its memory is replaced only by a smaller copy, once a length becomes known.
class Block final : public graph::Storage {
 public:
  enum class Owner : std::uint8_t {
    Library,   ///< May be updated in place.
    Imported,  ///< Kept alive for us, never written.
    Borrowed,  ///< Valid only for the work that reads it, so no result may alias it.
  };

  Block(device::MemoryPtr memory, Owner owner, Index elements)
      : memory_(std::move(memory)), owner_(owner), elements_(elements) {}

  device::MemoryPtr memory() const {
    const std::lock_guard lock(mutex_);
    return memory_;
  }
  /// Does nothing if another thread has replaced `old` first.
  void replace(const device::MemoryPtr& old, device::MemoryPtr memory) {
    const std::lock_guard lock(mutex_);
    if (memory_ == old) memory_.swap(memory);
  }
  Owner owner() const { return owner_; }
  /// The length bound of the node that it was made for; a node with another is a slice.
  Index elements() const { return elements_; }

 private:
  mutable std::mutex mutex_;
  device::MemoryPtr memory_;  // null for an array of no elements that belongs to no device
  Owner owner_;
  Index elements_;
};

inline Block& block_of(const graph::Node& buffer) { return static_cast<Block&>(*buffer.storage); }

}  // namespace fusevec::runtime
