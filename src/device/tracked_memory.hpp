#pragma once

// The two kinds of Memory. Both remember which streams use them, and which work wrote them.

#include <functional>
#include <mutex>
#include <utility>

#include "device/faults.hpp"
#include "device/pool.hpp"
#include "support/counters.hpp"
#include "support/fork.hpp"

namespace fusevec::device {

class TrackedMemory : public Memory {
 public:
  Origin origin;                      ///< Only a writer changes it, and a writer has the memory to itself.
  const std::byte* mirror = nullptr;  ///< The contents in host memory, once its writer has ended. Likewise.
  bool moved = false;  ///< It is a copy that has its original's `origin`, and perhaps another writer.
  support::Mutex mutex;
  Users users;  ///< Under `mutex`, since readers share the memory.

 protected:
  using Memory::Memory;
};

class PooledMemory final : public TrackedMemory {
 public:
  /// Memory that is not `counted` is left out of `stats`.
  PooledMemory(Pool& pool, Chunk&& chunk, std::size_t bytes, bool counted)
      : TrackedMemory(chunk.address, bytes),
        pool_(pool),
        capacity_(chunk.capacity),
        excess_(chunk.excess),
        cell_(chunk.cell),
        counted_bytes_(counted ? static_cast<std::int64_t>(bytes) : 0) {
    users = std::move(chunk.users);
    support::counters.bytes_peak.raise_to(support::counters.bytes_live.add(counted_bytes_));
  }
  ~PooledMemory() override {
    support::counters.bytes_live.add(-counted_bytes_);
    pool_.give({address(), capacity_, std::move(users), cell_, excess_});
  }

  /// Null if pinned memory has run out.
  std::byte* add_mirror(PinnedCells& cells) {
    if (cell_ == nullptr) cell_ = cells.take();
    mirror = cell_;
    return cell_;
  }

 private:
  Pool& pool_;
  std::size_t capacity_, excess_;
  std::byte* cell_;
  std::int64_t counted_bytes_;
};

class AdoptedMemory final : public TrackedMemory {
 public:
  AdoptedMemory(Deferred& deferred, std::byte* address, std::size_t bytes, std::function<void()> release)
      : TrackedMemory(address, bytes), deferred_(deferred), release_(std::move(release)) {}
  ~AdoptedMemory() override {
    if (release_) ignore_failure([&] { deferred_.add_after(users, std::move(release_)); });
  }

 private:
  Deferred& deferred_;
  std::function<void()> release_;
};

}  // namespace fusevec::device
