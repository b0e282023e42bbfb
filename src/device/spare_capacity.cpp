#include "device/spare_capacity.hpp"

#include <algorithm>
#include <cstring>

#include "device/stream.hpp"
#include "device/tracked_memory.hpp"

namespace fusevec::device {
namespace {

// Most results are dropped within the next few evaluations. Until then they are not worth a question to the
// driver, nor a copy of more than a sliver.
constexpr std::uint64_t young_evaluations = 3;
constexpr std::size_t sliver = 64;

/// A host that runs far ahead must not poll every array each time.
constexpr int most_blocked = 4;

TimelinePtr writer_of(TrackedMemory& memory) {
  const std::lock_guard lock(memory.mutex);
  return memory.users.writer();
}

}  // namespace

bool SpareCapacity::is_worth_moving(std::size_t held_bytes, std::size_t needed_bytes) {
  constexpr std::size_t least_gain = 4096;
  return held_bytes >= std::max(3 * needed_bytes, needed_bytes + least_gain);
}

void SpareCapacity::watch(const std::shared_ptr<Holder>& array, const MemoryPtr& length,
                          std::size_t element_bytes) {
  if (!is_worth_moving(array->memory()->bytes(), 0)) return;
  add({array, length, element_bytes, evaluations_.load(std::memory_order_relaxed), nullptr});
}

std::size_t SpareCapacity::size() {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

void SpareCapacity::add(Entry entry) {
  const std::lock_guard lock(mutex_);
  entries_.push_back(std::move(entry));
  empty_ = false;
}

std::optional<SpareCapacity::Entry> SpareCapacity::take_next() {
  const std::lock_guard lock(mutex_);
  if (entries_.empty()) return std::nullopt;
  Entry entry = std::move(entries_.front());
  entries_.pop_front();
  empty_ = entries_.empty();
  return entry;
}

bool SpareCapacity::give_back(Stream& stream, Patience patience) {
  if (empty_) return false;
  // Asked now, since the first copy makes the stream busy.
  const Timeline* finished = stream.timeline().is_known_idle() ? &stream.timeline() : nullptr;
  std::size_t left = size();
  bool moved = false;
  for (int blocked = 0; left > 0 && (blocked < most_blocked || patience == Patience::WaitForAll); --left) {
    std::optional<Entry> entry = take_next();
    if (!entry) break;
    // The array is as good with its spare capacity, and a failed device is reported by the next wait.
    Outcome outcome = Outcome::Blocked;
    ignore_failure([&] { outcome = attend(*entry, stream, finished, patience); });
    moved |= outcome == Outcome::Moved;
    blocked += outcome == Outcome::Blocked ? 1 : 0;
    if (outcome == Outcome::Young || outcome == Outcome::Blocked) add(std::move(*entry));
  }
  return moved;
}

SpareCapacity::Outcome SpareCapacity::attend(Entry& entry, Stream& stream, const Timeline* finished,
                                             Patience patience) {
  const std::shared_ptr<Holder> array = entry.array.lock();
  const auto length = std::static_pointer_cast<TrackedMemory>(entry.length.lock());
  if (!array || !length) return Outcome::Dropped;
  const std::byte* on_host = stream.device().properties().synchronous ? length->address() : length->mirror;
  if (on_host == nullptr) return Outcome::Dropped;

  const bool waits = patience == Patience::WaitForAll;
  const bool young =
      !waits && evaluations_.load(std::memory_order_relaxed) - entry.evaluation <= young_evaluations;
  const TimelinePtr writer = writer_of(*length);
  if (writer && writer.get() != finished && !writer->is_known_idle()) {
    if (young) return Outcome::Young;
    if (!entry.length_written) entry.length_written = writer->fence();
    if (const Fence& fence = entry.length_written) {
      if (!waits && !driver_.has_happened(fence.get())) return Outcome::Blocked;
      driver_.synchronize_event(fence.get());
    }
  }

  std::size_t count = 0;
  std::memcpy(&count, on_host, sizeof count);
  const std::size_t needed = count * entry.element_bytes;
  const auto memory = std::static_pointer_cast<TrackedMemory>(array->memory());
  if (!is_worth_moving(memory->bytes(), needed)) return Outcome::Dropped;
  if (young && needed > memory->bytes() / sliver) return Outcome::Young;
  if (!waits && stream.would_wait_for_a_stranger(*memory)) return Outcome::Blocked;
  stream.move_to_smaller(*array, memory, needed);
  return Outcome::Moved;
}

}  // namespace fusevec::device
