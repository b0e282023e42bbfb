#pragma once

#include <atomic>
#include <cstdint>

namespace fusevec::support {

class Counter {
 public:
  /// Gives the new value.
  std::int64_t add(std::int64_t amount = 1) {
    return value_.fetch_add(amount, std::memory_order_relaxed) + amount;
  }
  void raise_to(std::int64_t value) {
    std::int64_t seen = get();
    while (seen < value && !value_.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
    }
  }
  std::int64_t get() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::int64_t> value_{0};
};

/// What `stats` reports. The jit and device layers keep all of them.
struct Counters {
  Counter launches, compiles, disk_hits, host_waits, bytes_live, bytes_peak;
};

inline constinit Counters counters;

}  // namespace fusevec::support
