#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "device/deferred.hpp"
#include "device/pinned_cells.hpp"
#include "support/fork.hpp"

namespace fusevec::device {

/// One allocation of the driver's.
struct Chunk {
  std::byte* address = nullptr;
  std::size_t capacity = 0;
  Users users;
  /// For a mirror, once one was wanted. It stays with the chunk, so that `users` orders the writes to both.
  std::byte* cell = nullptr;
  std::size_t excess = 0;  ///< While it is taken: by how much it is larger than the class that was asked for.
};

/// Keeps freed memory in lists on the host, so that a warm evaluation asks the driver for none.
class Pool {
 public:
  /// `label` names the device in errors.
  Pool(Driver& driver, Deferred& deferred, PinnedCells& cells, std::string label, std::size_t memory_bytes);

  /// What `take` rounds `bytes` up to: a multiple of 256, at most an eighth more above 2 KiB.
  static std::size_t capacity_for(std::size_t bytes);

  /// May give up to twice that, so that a loop whose lengths vary finds its arrays again.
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
  std::optional<List::iterator> find_usable(List& list, const Timeline& stream);
  std::size_t capacity_to_allocate(std::size_t capacity) const;
  bool can_spare(std::size_t excess) const;
  Chunk take_new(std::size_t bytes);
  Chunk remove(List& list, List::iterator position);
  std::vector<Chunk> shrink_to(std::size_t limit);
  void free(const std::vector<Chunk>& chunks);
  void count_taken(const Chunk& chunk);

  Driver& driver_;
  Deferred& deferred_;
  PinnedCells& cells_;
  const std::string label_;
  const std::size_t memory_bytes_;

  mutable support::Mutex mutex_;
  std::vector<List> lists_;  // by size class
  std::size_t kept_bytes_ = 0;
  std::size_t taken_bytes_ = 0;
  std::size_t excess_bytes_ = 0;
  std::size_t most_taken_bytes_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace fusevec::device
