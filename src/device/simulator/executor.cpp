#include "device/simulator/executor.hpp"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>

#include "device/cpu/threads.hpp"
#include "device/simulator/scheduler.hpp"

namespace fusevec::device::simulator {

KernelPtr compile_for_host(const Source& source) {
  return std::make_shared<Program>(source, Program::Options{.checked = false, .optimize = true});
}

void run_on_host(const Kernel& kernel, const Launch& launch) {
  const auto& program = static_cast<const Program&>(kernel);
  program.check(launch);
  const OwnedLaunch owned(launch);
  const Launch aligned = owned.view();

  const std::uint64_t blocks = count_blocks(launch);
  const std::uint64_t workers = std::min<std::uint64_t>(blocks, tbb::this_task_arena::max_concurrency());
  const std::uint64_t batch = std::clamp<std::uint64_t>(blocks / workers / 8, 1, 64);
  std::atomic<std::uint64_t> next{0};
  cpu::for_each_index(workers, [&](std::size_t /*worker*/) {
    Scheduler scheduler(program, aligned, nullptr, 0);
    for (std::uint64_t first = next.fetch_add(batch); first < blocks; first = next.fetch_add(batch)) {
      scheduler.run({.first = first, .count = std::min(batch, blocks - first)});
    }
  });
}

}  // namespace fusevec::device::simulator
