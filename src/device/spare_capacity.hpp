#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "device/holder.hpp"
#include "device/timeline.hpp"
#include "support/fork.hpp"

namespace fusevec::device {

class Stream;

/// The arrays of a device that were allocated at the bound of a length which depends on data. They move to
/// smaller memory once it is known. Later plans do not learn it, as they would then depend on timing.
class SpareCapacity {
 public:
  enum class Patience : std::uint8_t { TakeWhatIsReady, WaitForAll };

  explicit SpareCapacity(Driver& driver) : driver_(driver) {}

  /// A copy costs a pass over the elements, so it is made only where most of the memory comes back.
  static bool is_worth_moving(std::size_t held_bytes, std::size_t needed_bytes);

  void watch(const std::shared_ptr<Holder>& array, const MemoryPtr& length, std::size_t element_bytes);
  void count_evaluation() { evaluations_.fetch_add(1, std::memory_order_relaxed); }
  bool empty() const { return empty_; }
  /// Queues the copies on `stream`, whose mutex the caller holds, and says whether there were any.
  bool give_back(Stream& stream, Patience patience);

 private:
  struct Entry {
    std::weak_ptr<Holder> array;
    std::weak_ptr<Memory> length;
    std::size_t element_bytes;
    std::uint64_t evaluation;
    Fence length_written;
  };

  enum class Outcome : std::uint8_t { Moved, Dropped, Young, Blocked };

  /// `finished` is a stream that has written all its lengths, or null.
  Outcome attend(Entry& entry, Stream& stream, const Timeline* finished, Patience patience);
  std::optional<Entry> take_next();
  std::size_t size();
  void add(Entry entry);

  Driver& driver_;
  support::Mutex mutex_;
  std::deque<Entry> entries_;
  std::atomic<bool> empty_{true};
  std::atomic<std::uint64_t> evaluations_{0};
};

}  // namespace fusevec::device
