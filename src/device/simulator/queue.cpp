#include "device/simulator/queue.hpp"

#include <utility>

#include "support/shelter.hpp"

namespace fusevec::device::simulator {

void Queue::push(std::function<void(std::uint64_t)> work) {
  const std::lock_guard lock(mutex_);
  items_.push_back(std::move(work));
  ++pushed_;
}

std::uint64_t Queue::pushed() const {
  const std::lock_guard lock(mutex_);
  return pushed_;
}

std::uint64_t Queue::completed() const {
  const std::lock_guard lock(mutex_);
  return completed_;
}

void Queue::run_until(std::uint64_t count) {
  const support::ForkDelay delay;
  std::unique_lock lock(mutex_);
  for (;;) {
    item_ended_.wait(lock, [&] { return completed_ >= count || !running_; });
    if (completed_ >= count) return;
    auto work = std::move(items_.front());
    items_.pop_front();
    const std::uint64_t number = completed_ + 1;
    running_ = true;
    // Unlocked, since an item may wait for another queue, which may be waiting for an earlier item of this.
    lock.unlock();
    std::exception_ptr failure;
    try {
      support::sheltered([&] { work(number); });
    } catch (...) {
      failure = std::current_exception();
    }
    work = nullptr;
    lock.lock();
    if (!failure_) failure_ = failure;
    running_ = false;
    completed_ = number;
    item_ended_.notify_all();
  }
}

void Queue::rethrow() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace fusevec::device::simulator
