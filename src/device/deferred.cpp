#include "device/deferred.hpp"

#include <algorithm>

namespace fusevec::device {

void Deferred::add(std::vector<Fence> fences, std::function<void()> action) {
  std::erase(fences, nullptr);
  if (fences.empty()) return action();
  const std::lock_guard lock(mutex_);
  tasks_.push_back({std::move(fences), std::move(action)});
  empty_ = false;
}

void Deferred::run_ready() {
  if (empty_) return;
  // Tasks mostly become ready in order, and a host that runs far ahead must not poll them all each time.
  constexpr int most_misses = 8;
  const auto happened = [&](const Fence& fence) { return driver_.has_happened(fence.get()); };
  std::list<Task> ready;
  {
    const std::lock_guard lock(mutex_);
    int misses = 0;
    for (auto next = tasks_.begin(); next != tasks_.end() && misses < most_misses;) {
      const auto task = next++;
      if (std::all_of(task->fences.begin(), task->fences.end(), happened)) {
        ready.splice(ready.end(), tasks_, task);
      } else {
        ++misses;
      }
    }
    empty_ = tasks_.empty();
  }
  for (const Task& task : ready) task.action();
}

void Deferred::run_all() {
  // Tasks stay listed during the wait, so that another thread that calls this waits for them too.
  std::vector<Fence> fences;
  {
    const std::lock_guard lock(mutex_);
    for (const Task& task : tasks_) fences.insert(fences.end(), task.fences.begin(), task.fences.end());
  }
  for (const Fence& fence : fences) driver_.synchronize_event(fence.get());
  run_ready();
}

}  // namespace fusevec::device
