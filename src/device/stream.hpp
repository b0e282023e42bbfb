#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "device/device.hpp"
#include "support/fork.hpp"

namespace fusevec::device {

class PooledMemory;
class TrackedMemory;

/// A recursive mutex that counts its turns. What is allocated or used in a turn inherits that turn's faults.
class StreamMutex {
 public:
  void lock() {
    mutex_.lock();
    if (depth_++ == 0) ++turn_;
  }
  void unlock() {
    --depth_;
    mutex_.unlock();
  }
  std::uint64_t turn() const { return turn_; }

 private:
  support::ForkSafe<std::recursive_mutex> mutex_;
  int depth_ = 0;
  std::uint64_t turn_ = 0;
};

/// An ordered queue of work. Hold `mutex()` around every call, and across calls that belong together.
class Stream {
 public:
  /// Makes a stream of its own, unless it is given a user's. Throws OutOfMemory.
  explicit Stream(Device& device, std::optional<Driver::StreamHandle> wrapped = std::nullopt);
  /// Waits for a stream of its own, but not for a user's.
  ~Stream();

  Device& device() const { return device_; }
  StreamMutex& mutex() { return mutex_; }
  const Timeline& timeline() const { return *timeline_; }
  Driver::StreamHandle handle() const { return timeline_->handle(); }
  /// The handle for the user, who may capture the stream from now on.
  Driver::StreamHandle share_handle();

  /// Ready to be written by this stream's next work, with no call of `use`. Throws OutOfMemory.
  MemoryPtr allocate(std::size_t bytes);
  /// Orders this stream's next work after other streams' conflicting work on `memory`, and inherits its
  /// faults. Call it before queueing the work. Other threads may read the same memory meanwhile.
  void use(Memory& memory, Access access);
  /// Does as `use`, for the user's own work. The library's next write to the memory, also once it has been
  /// freed, comes after all that the user has queued by then.
  void lend(Memory& memory, Access access, Loan loan);

  /// Moves `array` to smaller memory, if there is some, as only `bytes` are in use.
  void shrink(Holder& array, std::size_t bytes);
  /// Has that done by a later call, on any stream of the device, once the single I64 in `length` is there.
  void shrink_later(const std::shared_ptr<Holder>& array, const MemoryPtr& length, std::size_t element_bytes);
  /// Call it when an evaluation has been queued. It shrinks the arrays that need no wait.
  void end_evaluation();

  void launch(const Executable& kernel, const Launch& launch);
  void copy(std::byte* to, const std::byte* from, std::size_t bytes);
  void zero(std::byte* to, std::size_t bytes);
  /// `from` may be reused once this returns.
  void upload(std::byte* to, const void* from, std::size_t bytes);
  /// Copies and then does as `wait`.
  void download(void* to, const std::byte* from, std::size_t bytes);
  /// Host memory to which the next kernel must write the same single value as to `memory`, so that the host
  /// can read it with no copy. Null if there is none to be had. `memory` comes from this turn's `allocate`.
  std::byte* mirror(Memory& memory);
  /// Does as `use` and then `download`, but reads the mirror if the memory has one.
  void read(void* to, Memory& memory, std::size_t offset, std::size_t bytes);
  /// Waits for all queued work, then throws the fault that it or the work it used has reported, if any.
  void wait();
  /// Allocates all that it needs before it overwrites a spare.
  SortResult sort(SortRequest request);
  void multiply(const ProductRequest& request);

  FaultChannel fault_channel();
  /// Allocates only if no earlier call asked for as much. Throws OutOfMemory.
  Workspace workspace(std::size_t board_bytes, std::size_t partial_bytes);

  /// Shrinks every array that is worth it, waiting for their lengths. Says whether there was one.
  bool shrink_all();
  /// Replaces `memory`, which `array` holds, by a copy of its first `bytes`. Its faults stay with it, and do
  /// not reach this stream. Throws OutOfMemory.
  void move_to_smaller(Holder& array, const MemoryPtr& memory, std::size_t bytes);
  /// Whether reading `memory` would tie this stream to a busy one that it has shared nothing with.
  bool would_wait_for_a_stranger(TrackedMemory& memory) const;

 private:
  std::shared_ptr<PooledMemory> take_from_pool(std::size_t bytes, bool counted);
  void become_writer(Users& users);
  void track(TrackedMemory& memory, Access access);
  /// Once a turn, before it touches the device or pinned memory: throws if no work can be queued.
  void check_turn();
  /// The handle, for work that is about to be queued.
  Driver::StreamHandle queue();
  /// With `stays_idle`, copies to smaller memory are waited for too.
  void finish_wait(bool stays_idle);
  void close() noexcept;
  std::uint64_t first_serial_of_turn();
  Origin origin_of_turn();

  StreamMutex mutex_;
  Device& device_;
  Driver& driver_;
  const bool synchronous_;
  const bool owned_;
  std::atomic<bool> user_has_handle_;
  const TimelinePtr timeline_;
  std::shared_ptr<FaultLog> faults_;

  MemoryPtr control_;  // the workspace's counters, then the fault channel's claim
  MemoryPtr boards_, partials_;
  std::uint64_t checked_turn_ = 0;
  std::uint64_t serial_ = 0;
  std::uint32_t epoch_ = 0;
};

}  // namespace fusevec::device
