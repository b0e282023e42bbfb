#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>

#include "device/simulator/abi.hpp"
#include "support/fork.hpp"

namespace fusevec::device::simulator {

/// The simulated device's memory, and which addresses its kernels may touch.
class MemoryMap {
 public:
  static constexpr std::size_t capacity = std::size_t{16} << 30;

  /// Poisoned and 256-byte aligned; null past the capacity.
  std::byte* allocate(std::size_t bytes);
  void free(std::byte* address);
  /// Poisons the first `bytes` of an allocation, and makes the rest of it out of bounds.
  void renew(std::byte* address, std::size_t bytes);

  /// Opens someone else's memory to kernels, until `forget` is called with the same arguments.
  void admit(const void* address, std::size_t bytes);
  void forget(const void* address, std::size_t bytes);

  /// A valid range that holds the whole access; an empty one if there is none.
  Range find(std::uintptr_t address, std::size_t bytes) const;
  /// Where a bad address lies, as in "at offset 40 of a buffer of 40 bytes".
  std::string describe(std::uintptr_t address) const;

 private:
  struct Allocation {
    std::size_t bytes;
    std::size_t valid_bytes;
  };

  mutable support::Mutex mutex_;
  std::map<std::uintptr_t, Allocation> allocations_;
  std::multimap<std::uintptr_t, std::size_t> admitted_;
  std::size_t used_ = 0;
};

}  // namespace fusevec::device::simulator
