#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>

#include "support/fork.hpp"

namespace fusevec::device::simulator {

/// A simulated stream. It has no thread of its own: whoever needs its work done does it.
class Queue {
 public:
  /// `work` is told its place in the queue, counted from 1.
  void push(std::function<void(std::uint64_t number)> work);
  std::uint64_t pushed() const;
  std::uint64_t completed() const;

  /// Returns once the first `count` items have run. Their failure is kept for `rethrow`.
  void run_until(std::uint64_t count);
  /// Throws the first failure since the last call, if there was one.
  void rethrow();

 private:
  mutable support::Mutex mutex_;
  std::condition_variable_any item_ended_;
  std::deque<std::function<void(std::uint64_t)>> items_;
  std::uint64_t pushed_ = 0;
  std::uint64_t completed_ = 0;
  bool running_ = false;
  std::exception_ptr failure_;
};

}  // namespace fusevec::device::simulator
