#include "support/fork.hpp"

#include <pthread.h>

#include <memory>
#include <utility>
#include <vector>

namespace fusevec::support {
namespace {

// A fork is the writer, and goes first so that busy threads cannot keep it waiting for ever.
constexpr pthread_rwlock_t open_gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t gate = open_gate;
thread_local int depth = 0;
int generation = 0;

// A plain pointer, which stays valid while static and thread-local objects are destroyed.
using Backlog = std::vector<std::function<void()>>;
thread_local Backlog* backlog = nullptr;

void clear_backlog() {
  if (backlog == nullptr) return;
  const std::unique_ptr<Backlog> taken(std::exchange(backlog, nullptr));
  for (const auto& work : *taken) work();
}

// A fork from inside the library, as by a tensor's deleter, would wait for itself.
void before_fork() {
  if (depth++ == 0) ::pthread_rwlock_wrlock(&gate);
}

// The lock remembers threads that the child does not have.
void in_child() {
  ++generation;
#ifdef __SANITIZE_THREAD__
  if (depth == 1) ::pthread_rwlock_unlock(&gate);  // The sanitizer does not see the assignment.
#endif
  gate = open_gate;
  if (--depth > 0) ::pthread_rwlock_rdlock(&gate);
}

// At load, because a handler that is added during another thread's fork misses it.
[[gnu::constructor(101)]] void watch_forks() { ::pthread_atfork(before_fork, ForkDelay::end, in_child); }

}  // namespace

ForkDelay::ForkDelay(ForHelper) : helper_(true) { ++depth; }

ForkDelay::~ForkDelay() {
  if (!helper_) {
    end();
  } else if (--depth == 0) {
    clear_backlog();
  }
}

void ForkDelay::begin() {
  if (depth++ == 0) ::pthread_rwlock_rdlock(&gate);
}

void ForkDelay::end() {
  if (--depth > 0) return;
  ::pthread_rwlock_unlock(&gate);
  clear_backlog();
}

void ForkDelay::afterwards(std::function<void()> work) {
  if (depth == 0) return work();
  if (backlog == nullptr) backlog = new Backlog;
  backlog->push_back(std::move(work));
}

int fork_generation() { return generation; }

}  // namespace fusevec::support
