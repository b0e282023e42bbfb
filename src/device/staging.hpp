#pragma once

#include <deque>
#include <mutex>

#include "device/timeline.hpp"
#include "support/fork.hpp"

namespace fusevec::device {

/// Moves ordinary host memory to and from a device through pinned buffers, which a GPU copies several times
/// as fast, and without making the host wait for earlier work. The streams of a device share them.
class Staging {
 public:
  explicit Staging(Driver& driver);

  /// `from` may be reused once this returns. Throws OutOfMemory.
  void upload(Driver::StreamHandle stream, std::byte* to, const std::byte* from, std::size_t bytes);
  /// Returns with the stream idle. Throws OutOfMemory.
  void download(Driver::StreamHandle stream, std::byte* to, const std::byte* from, std::size_t bytes);

 private:
  struct Buffer {
    std::byte* address = nullptr;
    Fence in_use_until;
  };

  /// Buffers of one size.
  struct Shelf {
    std::size_t bytes;
    std::size_t most_in_flight;
    std::deque<Buffer> buffers;  // the idle ones, then those in flight, oldest first
  };

  class Loan;

  Shelf& shelf_for(std::size_t bytes) { return bytes <= small_.bytes ? small_ : large_; }

  Driver& driver_;
  support::Mutex mutex_;
  Shelf small_, large_;
};

}  // namespace fusevec::device
