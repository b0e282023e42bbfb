#pragma once

// How work on one stream is ordered after work on another.

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "device/driver.hpp"
#include "support/fork.hpp"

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
  /// Without asking the driver.
  bool is_known_idle() const { return !busy_ || state_ == State::Ended; }
  /// Throws a ValueError if the user is capturing the stream.
  void refuse_capture() const;
  /// The stream is gone and its work has ended. Only a closed one asks the driver.
  bool has_ended();
  /// Orders this stream's next work after all that `other` has queued.
  void follow(Timeline& other);
  /// No more work is queued, and the handle is not used again; `last` happens when the work has ended.
  void close(Fence last);
  /// The same where no event could be recorded. Whoever needs the work to end waits for the whole device.
  void abandon();

 private:
  enum class State : std::uint8_t { Open, Closed, Abandoned, Ended };

  Driver& driver_;
  const Driver::StreamHandle handle_;
  std::atomic<State> state_;
  std::atomic<bool> busy_{true};
  support::Mutex mutex_;  // keeps the handle valid while another thread uses it
  Fence last_;
};
using TimelinePtr = std::shared_ptr<Timeline>;

/// The streams that may still have work on a piece of memory. Every reader is ordered after the writer.
class Users {
 public:
  void add_reader(const TimelinePtr& reader);
  /// Orders `writer` after all the others, and forgets them.
  void set_writer(const TimelinePtr& writer);

  /// Whether `stream` can take the memory and not wait for a stream that it has shared nothing with.
  bool suit(const Timeline& stream) const;
  bool are_idle() const;
  std::vector<Fence> fences() const;
  const TimelinePtr& writer() const { return writer_; }

  /// Someone else has the address, and may queue work on `stream`, or anywhere if that is null.
  void lend(const TimelinePtr& stream);
  bool is_lent() const { return lent_; }
  /// Says whether that work may be on another stream than `stream`, and forgets it.
  bool end_loan(const Timeline& stream);

 private:
  TimelinePtr writer_;
  std::vector<TimelinePtr> readers_;
  bool lent_ = false;
  TimelinePtr lent_on_;
};

}  // namespace fusevec::device
