#pragma once

#include <utility>

#include "device/holder.hpp"

namespace fusevec::runtime {

/// The storage of Buffer nodes.
class Block final : public graph::Storage, public device::Holder {
 public:
  enum class Owner : std::uint8_t {
    Library,   ///< May be updated in place.
    Imported,  ///< Kept alive for us, never written.
    Borrowed,  ///< Valid only for the work that reads it, so no result may alias it.
  };

  Block(device::MemoryPtr memory, Owner owner, Index elements)
      : Holder(std::move(memory)), owner_(owner), elements_(elements) {}

  Owner owner() const { return owner_; }
  /// The length bound of the node that it was made for; a node with another is a slice.
  Index elements() const { return elements_; }

 private:
  Owner owner_;
  Index elements_;
};

inline Block& block_of(const graph::Node& buffer) { return static_cast<Block&>(*buffer.storage); }

}  // namespace fusevec::runtime
