#include "device/deferred.hpp"

#include <algorithm>

#include "fusevec/errors.hpp"

namespace fusevec::device {

void Deferred::add(std::vector<Fence> fences, std::function<void()> action) {
  std::erase(fences, nullptr);
  if (fences.empty()) return action();
  const std::lock_guard lock(mutex_);
  tasks_.push_back({std::move(fences), std::move(action)});
  empty_ = false;
}

void Deferred::add_after(const Users& users, std::function<void()> action) {
  std::vector<Fence> fences;
  try {
    fences = users.fences();
  } catch (const ValueError&) {
    const std::lock_guard lock(mutex_);
    unfenced_.push_back({users, std::move(action)});
    empty_ = false;
    return;
  }
  add(std::move(fences), std::move(action));
}

void Deferred::fence_the_rest() {
  std::vector<Unfenced> taken;
  {
    const std::lock_guard lock(mutex_);
    taken.swap(unfenced_);
  }
  for (Unfenced& task : taken) add_after(task.users, std::move(task.action));
}

void Deferred::run_ready() {
  if (empty_) return;
  fence_the_rest();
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
    empty_ = tasks_.empty() && unfenced_.empty();
  }
  for (const Task& task : ready) task.action();
}

void Deferred::run_all() {
  fence_the_rest();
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
