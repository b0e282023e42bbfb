#include "device/simulator/executor.hpp"

#include <algorithm>
#include <atomic>

#include "device/cpu/threads.hpp"
#include "device/simulator/scheduler.hpp"
#include "support/parallel.hpp"

namespace fusevec::device::simulator {

ExecutablePtr compile_for_host(const Source& source) {
  return std::make_shared<Program>(source, Program::Options{.checked = false, .optimize = true});
}

void run_on_host(const Executable& kernel, const Launch& launch) {
  const auto& program = static_cast<const Program&>(kernel);
  program.check(launch);
  const OwnedLaunch owned(launch);
  const Launch aligned = owned.view();

  const std::uint64_t blocks = count_blocks(launch);
  const std::uint64_t workers = std::min<std::uint64_t>(blocks, support::thread_count());
  const std::uint64_t batch = std::clamp<std::uint64_t>(blocks / workers / 8, 1, 64);
  std::atomic<std::uint64_t> next{0};
  std::atomic<bool> failed{false};
  cpu::for_each_index(workers, [&](std::size_t /*worker*/) {
    try {
      Scheduler scheduler(program, aligned, nullptr, 0);
      scheduler.abandon_on(failed);
      for (std::uint64_t first = next.fetch_add(batch); first < blocks; first = next.fetch_add(batch)) {
        scheduler.run({.first = first, .count = std::min(batch, blocks - first)});
      }
    } catch (...) {
      if (!failed.exchange(true)) throw;
    }
  });
}

}  // namespace fusevec::device::simulator
