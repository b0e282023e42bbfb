#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <vector>

#include "device/timeline.hpp"
#include "support/fork.hpp"

namespace fusevec::device {

/// Clean-up that must come after queued work, so that destructors need not wait.
/// No action runs under a lock of this class.
class Deferred {
 public:
  explicit Deferred(Driver& driver) : driver_(driver) {}

  /// Runs `action` now if all `fences` are null, else in a later `run_ready` or `run_all`.
  void add(std::vector<Fence> fences, std::function<void()> action);
  /// The same for the fences of `users`. While one of them is being captured, they are taken later.
  void add_after(const Users& users, std::function<void()> action);
  void run_ready();
  /// Waits for every fence.
  void run_all();

 private:
  struct Task {
    std::vector<Fence> fences;
    std::function<void()> action;
  };

  struct Unfenced {
    Users users;
    std::function<void()> action;
  };

  void fence_the_rest();

  Driver& driver_;
  support::Mutex mutex_;
  std::list<Task> tasks_;
  std::vector<Unfenced> unfenced_;
  std::atomic<bool> empty_{true};
};

}  // namespace fusevec::device
