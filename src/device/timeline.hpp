#pragma once

// How work on one stream is ordered after work on another.

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "device/driver.hpp"

namespace fusevec::device {

/// Shares a driver's event. Null stands for one that has happened.
using Fence = std::shared_ptr<void>;

Fence record_fence(Driver& driver, Driver::StreamHandle stream);

/// For destructors: a device that has failed, or whose driver has shut down, has nothing left to clean up.
template <class Function>
void ignore_failure(Function function) noexcept try {
  function();
} catch (const std::exception&) {
}

/// A stream as other threads and its memory see it. It outlives the stream.
class Timeline {
 public:
  /// One that is made `ended` never calls the driver.
  Timeline(Driver& driver, Driver::StreamHandle handle, bool ended);

  Driver::StreamHandle handle() const { return handle_; }
  /// False from a wait until the next work. Then nothing here touches the handle, which users often destroy
  /// right after a wait.
  void set_busy(bool busy) { busy_.store(busy, std::memory_order_release); }
  /// Happens once all the work queued so far has ended. Events are recorded only here, when they are needed.
  Fence fence();
  bool is_idle();
  /// The stream is gone and its work has ended. Only a closed one asks the driver.
  bool has_ended();
  /// Orders this stream's next work after all that `other` has queued.
  void follow(Timeline& other);
  /// No more work is queued, and the handle is not used again; `last` happens when the work has ended.
  void close(Fence last);

 private:
  enum class State : std::uint8_t { Open, Closed, Ended };

  Driver& driver_;
  const Driver::StreamHandle handle_;
  std::atomic<State> state_;
  std::atomic<bool> busy_{true};
  std::mutex mutex_;  // keeps the handle valid while another thread uses it
  Fence last_;
};
using TimelinePtr = std::shared_ptr<Timeline>;

/// The streams that may still have work on a piece of memory. Every reader is ordered after the writer.
class Users {
 public:
  void add_reader(const TimelinePtr& reader);
  /// Orders `writer` after all the others, and forgets them.
  void set_writer(const TimelinePtr& writer);

  /// Whether `stream` can take the memory without coming to wait for a stream that it has shared nothing
  /// with.
  bool suit(const Timeline& stream) const;
  bool are_idle() const;
  std::vector<Fence> fences() const;

 private:
  TimelinePtr writer_;
  std::vector<TimelinePtr> readers_;
};

}  // namespace fusevec::device
