#include "device/cpu/threads.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "support/fork.hpp"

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

}  // namespace

int thread_count() { return tbb::info::default_concurrency(); }

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& function) {
  if (count <= 1 || ThreadsWatch::forked()) {
    for (std::size_t i = 0; i < count; ++i) function(i);
    return;
  }
  ThreadsWatch::begin();
  // The caller holds its stream, so it must not pick up a task of the application's while it waits. And
  // cancelling the application's tasks must not leave a result half written.
  tbb::this_task_arena::isolate([&] {
    tbb::task_group_context uncancelled(tbb::task_group_context::isolated);
    tbb::parallel_for(std::size_t{0}, count, function, tbb::simple_partitioner(), uncancelled);
  });
}

void run_workers(int count, void (*work)(void* context), void* context) {
  for_each_index(static_cast<std::size_t>(count), [&](std::size_t /*worker*/) { work(context); });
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
