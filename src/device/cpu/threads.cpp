#include "device/cpu/threads.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <optional>

#include "support/fork.hpp"
#include "support/parallel.hpp"
#include "support/shelter.hpp"

namespace fusevec::device::cpu {
namespace {

// A forked child has none of oneTBB's threads, but may have the locks that they held.
using ThreadsWatch = support::ForkWatch<struct Threads>;

constexpr std::size_t piece_bytes = 512 << 10;

template <class Function>
void for_each_piece(std::size_t bytes, const Function& function) {
  if (bytes < 2 * piece_bytes) return function(0, bytes);
  for_each_index((bytes + piece_bytes - 1) / piece_bytes, [&](std::size_t piece) {
    function(piece * piece_bytes, std::min(piece_bytes, bytes - piece * piece_bytes));
  });
}

struct OwnArena {
  explicit OwnArena(int threads) : arena(threads) {
    if (threads > tbb::info::default_concurrency())
      allowance.emplace(tbb::global_control::max_allowed_parallelism, threads);
  }

  std::optional<tbb::global_control> allowance;
  tbb::task_arena arena;
};

// Never destroyed, since static destructors may still evaluate.
tbb::task_arena& own_arena() {
  static auto* const own = new OwnArena(support::thread_count());
  return own->arena;
}

// An arena wakes all its threads, and idle ones spin, so giving a large one few tasks would still spend a
// quota. One that the application has made smaller is kept.
bool needs_own_arena() {
  static const int usual = tbb::info::default_concurrency();
  const int wanted = support::thread_count();
  if (wanted == usual) return false;
  const int present = tbb::this_task_arena::max_concurrency();
  return present > wanted || present == usual;
}

}  // namespace

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& function) {
  if (count <= 1 || support::thread_count() == 1 || ThreadsWatch::forked()) {
    for (std::size_t i = 0; i < count; ++i) function(i);
    return;
  }
  const support::ForkDelay delay;
  ThreadsWatch::begin();
#ifdef __SANITIZE_THREAD__
  // The sanitizer cannot see how an installed oneTBB orders its tasks, and would report every one.
  return support::parallel_for_each(count, function);
#endif
  // oneTBB gives every task the float mode that its arena began with.
  const auto task = [&](std::size_t i) {
    const support::ForkDelay shared(support::ForkDelay::ForHelper{});
    support::sheltered([&] { function(i); });
  };
  // The caller holds its stream, so it must not pick up a task of the application's while it waits. And
  // cancelling the application's tasks must not leave a result half written.
  const auto loop = [&] {
    tbb::this_task_arena::isolate([&] {
      tbb::task_group_context uncancelled(tbb::task_group_context::isolated);
      tbb::parallel_for(std::size_t{0}, count, task, tbb::simple_partitioner(), uncancelled);
    });
  };
  needs_own_arena() ? own_arena().execute(loop) : loop();
}

void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (std::less<>()(to, from + bytes) && std::less<>()(from, to + bytes)) {
    std::memmove(to, from, bytes);
    return;
  }
  for_each_piece(bytes, [&](std::size_t at, std::size_t count) { std::memcpy(to + at, from + at, count); });
}

void zero_bytes(std::byte* to, std::size_t bytes) {
  for_each_piece(bytes, [&](std::size_t at, std::size_t count) { std::memset(to + at, 0, count); });
}

}  // namespace fusevec::device::cpu
