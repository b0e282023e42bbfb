// A kernel cannot go on from a bad division, so its threads jump out. The skipped frames own nothing.

#include "device/cpu/loop_kernel.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <thread>
#include <utility>

#include "device/cpu/deal.hpp"
#include "device/cpu/threads.hpp"
#include "fusevec/errors.hpp"
#include "jit/host_compiler.hpp"
#include "support/parallel.hpp"

namespace fusevec::device::cpu {
namespace {

/// What the threads of one launch share.
struct Failure {
  std::atomic<bool> happened{false};
  const char* file = nullptr;
  unsigned line = 0;
};

struct Exit {
  Failure* failure;
  std::jmp_buf place;
};

thread_local Exit* nearest_exit = nullptr;

template <class Code>
void enter_kernel(Failure& failure, const Code& code) {
  Exit own;
  own.failure = &failure;
  Exit* const outer = std::exchange(nearest_exit, &own);
  if (setjmp(own.place) == 0) code();
  nearest_exit = outer;
}

void leave_if_failed() {
  if (nearest_exit->failure->happened) std::longjmp(nearest_exit->place, 1);
}

void run_workers(const Chunks* chunks, void (*work)(void* context, Share* share), void* context) {
  thread_local bool backwards = true;
  Failure& failure = *nearest_exit->failure;
  const auto workers = static_cast<int>(std::clamp<Index>(chunks->count, 1, support::thread_count()));
  // The small kernels of a plan leave the cache as it is.
  if (chunks->count > 1) backwards = !backwards;
  Deal deal(*chunks, workers, backwards);
  const auto worker = [&](std::size_t /*number*/) {
    Deal::Hand hand(deal);
    enter_kernel(failure, [&] { work(context, &hand); });
  };
  for_each_index(static_cast<std::size_t>(workers), std::cref(worker));
  leave_if_failed();
}

bool refill(Share* share) { return static_cast<Deal::Hand*>(share)->refill(); }

// The worker that this one waits for may have left.
void yield() {
  leave_if_failed();
  std::this_thread::yield();
}

}  // namespace

std::atomic<Index>& cache_bytes() {
  // The C library does not know every processor's.
  static std::atomic<Index> bytes{std::max<Index>(::sysconf(_SC_LEVEL3_CACHE_SIZE), 16 << 20)};
  return bytes;
}

void on_bad_division(const char* file, unsigned line) {
  if (Failure& failure = *nearest_exit->failure; !failure.happened.exchange(true)) {
    failure.file = file;
    failure.line = line;
  }
  leave_if_failed();
}

void LoopKernel::run(const Launch& launch) const {
  const Host host{run_workers, refill, yield, support::thread_count(), cache_bytes()};
  Failure failure;
  enter_kernel(failure, [&] { entry_(launch.arguments.data(), &host); });
  if (!failure.happened) return;
  throw DeviceError(fmt::format("{}: division by zero: CUDA text {}, at line {} of {}", launch.name,
                                jit::bad_division, failure.line, failure.file));
}

}  // namespace fusevec::device::cpu
