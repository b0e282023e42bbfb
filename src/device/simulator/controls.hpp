#pragma once

// How tests make the simulator misbehave. Each setting holds for the whole process while its object lives.

#include <atomic>
#include <cstdint>

namespace fusevec::device::simulator {

struct Controls {
  static constexpr std::int64_t never = -1;

  /// How many more succeed before all fail.
  std::atomic<std::int64_t> allocations_left{never}, launches_left{never}, copies_left{never};
  std::atomic<int> delays{0};
  std::atomic<int> resident_threads{2048};  ///< On one multiprocessor.
  std::atomic<int> largest_allocation{never};
};

inline constinit Controls controls;

template <std::atomic<std::int64_t> Controls::*Left>
class Failure {
 public:
  explicit Failure(std::int64_t successes = 0) { controls.*Left = successes; }
  Failure(const Failure&) = delete;
  Failure& operator=(const Failure&) = delete;
  ~Failure() { controls.*Left = Controls::never; }
};

/// After `successes` more allocations the device is out of memory. Reuse from the pool is no allocation.
using FailAllocations = Failure<&Controls::allocations_left>;
/// After `successes` more launches, each throws DeviceError and runs nothing.
using FailLaunches = Failure<&Controls::launches_left>;
/// Likewise for copies, in any direction.
using FailCopies = Failure<&Controls::copies_left>;

template <std::atomic<int> Controls::*Most>
class Limit {
 public:
  explicit Limit(int most) : before_((controls.*Most).exchange(most)) {}
  Limit(const Limit&) = delete;
  Limit& operator=(const Limit&) = delete;
  ~Limit() { controls.*Most = before_; }

 private:
  int before_;
};

/// A multiprocessor holds only this many threads, as if kernels took many registers.
using LimitResidency = Limit<&Controls::resident_threads>;
/// The device has no free piece of more than this many bytes.
using LimitAllocations = Limit<&Controls::largest_allocation>;

/// Streams put off their work until the host, or a stream through an event, waits for it. So work that should
/// have waited for another stream, and did not, runs too early.
class DelayStreams {
 public:
  DelayStreams() { ++controls.delays; }
  DelayStreams(const DelayStreams&) = delete;
  DelayStreams& operator=(const DelayStreams&) = delete;
  ~DelayStreams() { --controls.delays; }
};

}  // namespace fusevec::device::simulator
