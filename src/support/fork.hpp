#pragma once

// A forked child has only the thread that forked. So that it inherits no held lock and no half-made object,
// a fork waits until the other threads have left the library.

#include <atomic>
#include <functional>
#include <mutex>

namespace fusevec::support {

/// While one lives, forks by other threads wait. They nest.
class ForkDelay {
 public:
  /// For a thread that a holder waits for. It must go on even while a fork is waiting.
  struct ForHelper {};

  ForkDelay() { begin(); }
  explicit ForkDelay(ForHelper);
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();

  static void begin();
  static void end();
  /// Calls `work` as soon as this thread has none, and so holds no lock of the library's. It must not throw.
  static void afterwards(std::function<void()> work);

 private:
  bool helper_ = false;
};

/// A mutex that no child finds locked. Use it for all of the library's.
template <class Plain>
class ForkSafe {
 public:
  void lock() {
    ForkDelay::begin();
    plain_.lock();
  }
  void unlock() {
    plain_.unlock();
    ForkDelay::end();
  }

 private:
  Plain plain_;
};
using Mutex = ForkSafe<std::mutex>;

/// How many forks lie between the process that loaded the library and this one.
int fork_generation();

/// Tells whether this process was forked from one that had begun to use what `Subject` stands for.
template <class Subject>
class ForkWatch {
 public:
  static void begin() {
    if (begun_in_ < 0) begun_in_ = fork_generation();
  }
  static bool forked() { return begun_in_ >= 0 && begun_in_ != fork_generation(); }

 private:
  static inline std::atomic<int> begun_in_{-1};
};

}  // namespace fusevec::support
