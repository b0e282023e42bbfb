#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "device/simulator/abi.hpp"
#include "device/simulator/fiber.hpp"
#include "device/simulator/race_detector.hpp"

namespace fusevec::device::simulator {

struct Thread {
  uint3 index{};
  int number = 0;
  Fiber* fiber = nullptr;  ///< Null until it has begun, and again once it has ended.

  // The barrier or warp function that it waits in, and then that one's result.
  abi::Request request = abi::Request::SyncBlock;
  std::uint32_t mask = 0;
  std::uint32_t source = 0;
  std::uint64_t value = 0;
  std::uint64_t result = 0;

  // An earlier state, to which an endless loop comes back.
  std::uint64_t snapshot = 0;
  int pauses_since_snapshot = 0;
  bool spinning = false;
  std::uint64_t streak = 0;
  int rounds_in_streak = 0;

  int warp() const { return number / 32; }
  std::uint32_t lane_bit() const { return 1U << (number % 32); }
};

/// The threads of one block, and which of them can run: the meaning of barriers and warp functions.
/// A thread that has ended counts as having reached all of them, as in CUDA.
class Block {
 public:
  explicit Block(const std::array<std::uint32_t, 3>& size);

  /// Makes all threads ready to run from the start.
  void start();
  bool is_finished() const { return live_threads_ == 0; }
  std::uint32_t ready_warps() const { return ready_warps_; }
  std::uint32_t ready_lanes(int warp) const { return warps_[warp].ready; }
  Thread& thread(int warp, int lane) { return threads_[warp * 32 + lane]; }
  std::size_t size() const { return threads_.size(); }
  uint3 index_of(int number) const { return threads_[number].index; }

  /// `thread` has reached what its `request` says. It is ready again, with its result, once the others have.
  void arrive(Thread& thread);
  void finish(Thread& thread);
  bool is_ready(const Thread& thread) const { return (warps_[thread.warp()].ready & thread.lane_bit()) != 0; }
  /// Who waits for what, when no thread is ready.
  std::string describe_waiting() const;

  RaceDetector races;

 private:
  struct Warp {
    std::uint32_t live = 0;
    std::uint32_t ready = 0;
    std::uint32_t waiting = 0;  // in a warp function
  };

  void set_ready(int warp, std::uint32_t lanes);
  void try_open_barrier();
  void try_complete(const Thread& waiter);

  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::uint32_t ready_warps_ = 0;
  std::uint64_t live_threads_ = 0;
  std::uint64_t at_barrier_ = 0;
  std::uint64_t votes_ = 0;
};

std::string to_string(uint3 index);

}  // namespace fusevec::device::simulator
