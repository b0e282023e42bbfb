#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace fusevec::device::simulator {

/// Finds a read and a write of one byte of a block's shared memory, by two threads, with no barrier between.
/// Atomics take no part, and neither do two writes: many threads may raise one flag.
class RaceDetector {
 public:
  void resize(std::size_t bytes, std::size_t threads) {
    bytes_.resize(bytes);
    fences_.resize(threads);
  }

  void block_barrier() { block_barrier_ = ++clock_; }
  void warp_barrier(int warp) { warp_barriers_[warp] = ++clock_; }
  /// A thread that fences is taken to hand over its accesses by a lock or a flag.
  void fence(int thread) { fences_[thread] = ++clock_; }

  /// Records an access, and gives the thread that it races with, if any.
  std::optional<int> access(std::size_t offset, std::size_t bytes, int thread, bool write) {
    const Access now{clock_, thread};
    for (std::size_t i = offset; i < offset + bytes; ++i) {
      History& history = bytes_[i];
      const Access& opposite = write ? history.read : history.write;
      if (is_concurrent(opposite, thread)) return opposite.thread;
      if (write) {
        history.write = now;
      } else if (!is_concurrent(history.read, thread)) {
        history.read = now;
      }
    }
    return std::nullopt;
  }

 private:
  struct Access {
    std::uint32_t clock = 0;
    int thread = 0;
  };
  struct History {
    Access read, write;
  };

  bool is_concurrent(const Access& earlier, int thread) const {
    if (earlier.clock < block_barrier_ || earlier.thread == thread) return false;
    if (earlier.thread / 32 == thread / 32 && earlier.clock < warp_barriers_[thread / 32]) return false;
    return earlier.clock >= fences_[earlier.thread];
  }

  std::vector<History> bytes_;
  std::vector<std::uint32_t> fences_;
  std::array<std::uint32_t, 32> warp_barriers_{};
  std::uint32_t block_barrier_ = 0;
  std::uint32_t clock_ = 0;
};

}  // namespace fusevec::device::simulator
