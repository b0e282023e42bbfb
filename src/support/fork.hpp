#pragma once

#include <pthread.h>

#include <atomic>

namespace fusevec::support {

/// Tells whether this process was forked from one that had begun to use what `Subject` stands for.
template <class Subject>
class ForkWatch {
 public:
  static void begin() {
    [[maybe_unused]] static const int registered = ::pthread_atfork(nullptr, nullptr, [] { forked_ = true; });
  }
  static bool forked() { return forked_.load(std::memory_order_relaxed); }

 private:
  static inline std::atomic<bool> forked_{false};
};

}  // namespace fusevec::support
