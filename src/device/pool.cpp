#include "device/pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "fusevec/errors.hpp"

namespace fusevec::device {
namespace {

constexpr std::size_t granule = 256;
constexpr std::size_t classes_per_doubling = 8;
constexpr std::size_t always_kept_bytes = std::size_t{256} << 20;
constexpr std::ptrdiff_t most_candidates = 64;
// Chunks that are larger than was asked for waste at most this part of the device.
constexpr std::size_t most_excess_divisor = 16;

std::size_t round_up(std::size_t bytes, std::size_t step) { return (bytes + step - 1) & ~(step - 1); }

std::size_t step_at(std::size_t bytes) {
  return std::max(granule, std::bit_floor(bytes) / classes_per_doubling);
}

std::size_t class_of(std::size_t capacity) {
  const int shift = std::countr_zero(step_at(capacity));
  return static_cast<std::size_t>(shift - std::countr_zero(granule)) * classes_per_doubling +
         (capacity >> shift);
}

}  // namespace

Pool::Pool(Driver& driver, Deferred& deferred, PinnedCells& cells, std::string label,
           std::size_t memory_bytes)
    : driver_(driver),
      deferred_(deferred),
      cells_(cells),
      label_(std::move(label)),
      memory_bytes_(memory_bytes),
      lists_(64 * classes_per_doubling) {}

std::size_t Pool::capacity_for(std::size_t bytes) {
  return round_up(std::max(bytes, granule), step_at(bytes));
}

Chunk Pool::take(std::size_t bytes, const Timeline& stream) {
  if (bytes <= memory_bytes_) {
    if (Chunk kept = take_kept(capacity_for(bytes), stream); kept.address != nullptr) return kept;
    if (Chunk fresh = take_new(bytes); fresh.address != nullptr) return fresh;
  }
  const std::lock_guard lock(mutex_);
  throw OutOfMemory(fmt::format(
      "out of memory on {}: cannot allocate {} bytes, with {} of the device's {} in use by fusevec; "
      "drop vectors that are no longer needed, or work on smaller pieces",
      label_, bytes, taken_bytes_, memory_bytes_));
}

Chunk Pool::take_kept(std::size_t capacity, const Timeline& stream) {
  const std::lock_guard lock(mutex_);
  for (std::size_t size = capacity; size <= 2 * capacity && can_spare(size - capacity);
       size = capacity_for(size + 1)) {
    List& list = lists_[class_of(size)];
    const auto found = find_usable(list, stream);
    if (!found) continue;
    Chunk chunk = remove(list, *found);
    chunk.excess = size - capacity;
    count_taken(chunk);
    return chunk;
  }
  return {};
}

// The newest is the likeliest to be in a cache, and the oldest to be free of another stream's work.
std::optional<Pool::List::iterator> Pool::find_usable(List& list, const Timeline& stream) {
  if (list.empty()) return std::nullopt;
  const auto last = list.rbegin() + std::min(std::ssize(list), most_candidates);
  const auto found =
      std::find_if(list.rbegin(), last, [&](const Kept& kept) { return kept.chunk.users.suit(stream); });
  if (found != last) return std::prev(found.base());
  return list.front().chunk.users.are_idle() ? std::optional(list.begin()) : std::nullopt;
}

bool Pool::can_spare(std::size_t excess) const {
  return excess == 0 || excess_bytes_ + excess <= memory_bytes_ / most_excess_divisor;
}

// A kept chunk that is a little too small is the sign of lengths that grow, which a power of two outruns.
std::size_t Pool::capacity_to_allocate(std::size_t capacity) const {
  const std::lock_guard lock(mutex_);
  const auto list_of = [&](std::size_t size) {
    return lists_.begin() + static_cast<std::ptrdiff_t>(class_of(size));
  };
  const bool grows = std::any_of(list_of(capacity_for(capacity / 2)), list_of(capacity),
                                 [](const List& list) { return !list.empty(); });
  const std::size_t roomy = std::bit_ceil(capacity);
  return grows && can_spare(roomy - capacity) ? roomy : capacity;
}

Chunk Pool::take_new(std::size_t bytes) {
  deferred_.run_ready();
  Chunk chunk{.capacity = capacity_to_allocate(capacity_for(bytes))};
  chunk.excess = chunk.capacity - capacity_for(bytes);
  chunk.address = driver_.allocate(chunk.capacity);
  if (chunk.address == nullptr) {
    trim();
    chunk = {.capacity = round_up(std::max(bytes, granule), granule)};
    chunk.address = driver_.allocate(chunk.capacity);
    if (chunk.address == nullptr) return {};
  }
  const std::lock_guard lock(mutex_);
  count_taken(chunk);
  return chunk;
}

void Pool::count_taken(const Chunk& chunk) {
  taken_bytes_ += chunk.capacity;
  excess_bytes_ += chunk.excess;
  most_taken_bytes_ = std::max(most_taken_bytes_, taken_bytes_);
}

void Pool::give(Chunk chunk) noexcept {
  ignore_failure([&] {
    std::vector<Chunk> surplus;
    {
      const std::lock_guard lock(mutex_);
      const std::size_t capacity = chunk.capacity;
      taken_bytes_ -= capacity;
      excess_bytes_ -= chunk.excess;
      // Enough for a loop to find all its arrays again, and in proportion to what the program has needed.
      const std::size_t limit =
          std::min(memory_bytes_ / 2, std::max(always_kept_bytes, most_taken_bytes_ + most_taken_bytes_ / 2));
      if (capacity > limit || capacity != capacity_for(capacity)) {
        surplus.push_back(std::move(chunk));
      } else {
        lists_[class_of(capacity)].push_back({std::move(chunk), ++clock_});
        kept_bytes_ += capacity;
        if (kept_bytes_ <= limit) return;
        surplus = shrink_to(limit);
      }
    }
    free(surplus);
  });
}

void Pool::trim() {
  std::vector<Chunk> chunks;
  {
    const std::lock_guard lock(mutex_);
    for (List& list : lists_) {
      while (!list.empty()) chunks.push_back(remove(list, std::prev(list.end())));
    }
    most_taken_bytes_ = taken_bytes_;
  }
  free(chunks);
  deferred_.run_all();
}

std::size_t Pool::kept_bytes() const {
  const std::lock_guard lock(mutex_);
  return kept_bytes_;
}

Chunk Pool::remove(List& list, List::iterator position) {
  Chunk chunk = std::move(position->chunk);
  list.erase(position);
  kept_bytes_ -= chunk.capacity;
  return chunk;
}

std::vector<Chunk> Pool::shrink_to(std::size_t limit) {
  const auto age = [](const List& list) { return list.empty() ? UINT64_MAX : list.front().age; };
  std::vector<Chunk> chunks;
  while (kept_bytes_ > limit) {
    List& oldest = *std::min_element(lists_.begin(), lists_.end(),
                                     [&](const List& a, const List& b) { return age(a) < age(b); });
    chunks.push_back(remove(oldest, oldest.begin()));
  }
  return chunks;
}

void Pool::free(const std::vector<Chunk>& chunks) {
  for (const Chunk& chunk : chunks) {
    const bool lent = chunk.users.is_lent();
    deferred_.add_after(chunk.users, [this, lent, address = chunk.address, cell = chunk.cell] {
      if (lent) driver_.synchronize_device();
      driver_.free(address);
      if (cell != nullptr) cells_.give(cell);
    });
  }
}

}  // namespace fusevec::device
