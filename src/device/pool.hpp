#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "device/deferred.hpp"

namespace fusevec::device {

/// One allocation of the driver's.
struct Chunk {
  std::byte* address = nullptr;
  std::size_t capacity = 0;
  Users users;
};

/// Keeps freed memory for reuse, in free lists on the host, so that a warm evaluation asks the driver for
/// none.
class Pool {
 public:
  /// `label` names the device in errors.
  Pool(Driver& driver, Deferred& deferred, std::string label, std::size_t memory_bytes);

  /// What `take` rounds `bytes` up to: a multiple of 256, at most an eighth more above 2 KiB.
  static std::size_t capacity_for(std::size_t bytes);

  /// The caller orders `stream` after the chunk's users. Throws OutOfMemory.
  Chunk take(std::size_t bytes, const Timeline& stream);
  void give(Chunk chunk) noexcept;
  /// Frees all that is kept, and waits for the work that still uses it.
  void trim();
  std::size_t kept_bytes() const;

 private:
  struct Kept {
    Chunk chunk;
    std::uint64_t age;  // rises with each `give`
  };
  using List = std::vector<Kept>;  // oldest first

  Chunk take_kept(std::size_t capacity, const Timeline& stream);
  Chunk take_new(std::size_t bytes);
  Chunk remove(List& list, List::iterator position);
  std::vector<Chunk> shrink_to(std::size_t limit);
  void free(const std::vector<Chunk>& chunks);
  void count_taken(std::size_t capacity);

  Driver& driver_;
  Deferred& deferred_;
  const std::string label_;
  const std::size_t memory_bytes_;

  mutable std::mutex mutex_;
  std::vector<List> lists_;  // by size class
  std::size_t kept_bytes_ = 0;
  std::size_t taken_bytes_ = 0;
  std::size_t most_taken_bytes_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace fusevec::device
