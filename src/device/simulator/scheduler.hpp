#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "device/simulator/block.hpp"
#include "device/simulator/fiber.hpp"
#include "device/simulator/memory_map.hpp"
#include "device/simulator/program.hpp"

namespace fusevec::device::simulator {

/// Runs blocks of one launch on the calling thread. A CUDA thread keeps its fiber only while it is suspended,
/// so threads that never wait follow each other on one stack with no switch.
class Scheduler {
 public:
  /// Blocks number `first`, `first + stride`, ... modulo the size of the grid; `count` of them.
  struct Share {
    std::uint64_t first = 0;
    std::uint64_t stride = 1;
    std::uint64_t count = 0;
  };

  /// With `memory`, several blocks interleave in an order drawn from `seed`, and all accesses are checked.
  /// Without, blocks and threads go in order. `launch.arguments` must be 16-byte aligned.
  Scheduler(const Program& program, const Launch& launch, const MemoryMap* memory, std::uint64_t seed);

  /// Makes it fail at its next pause once `flag` is set: its threads may poll for a block that has failed.
  void abandon_on(const std::atomic<bool>& flag) { abandoned_ = &flag; }

  /// Throws DeviceError. It may be called again if it did not.
  void run(Share share);

  /// Where kernels' requests arrive.
  static unsigned long long serve(abi::Request request, unsigned long long a, unsigned long long b,
                                  unsigned long long c);

 private:
  struct alignas(16) Chunk {
    unsigned char bytes[16];
  };

  /// A place for one block at a time.
  struct Slot {
    Block block;
    std::vector<Chunk> dynamic_shared;
    std::vector<unsigned char> static_shared;  // kept here while another block runs
    uint3 index{};
  };

  // scheduler.cpp: whose turn it is
  static void run_threads(void* scheduler);
  void start_next_block(Slot& slot);
  void enter(Slot& slot);
  bool choose_thread(bool stay_in_warp);
  void choose_block();
  int choose_bit(std::uint32_t bits, int last);
  Fiber& fiber_for(Thread& thread);
  void reschedule(bool stay_in_warp);
  std::uint64_t wait(abi::Request request, std::uint64_t mask, std::uint64_t value, std::uint64_t source);
  std::uint32_t random();

  // checks.cpp: what a kernel may not do
  void access(abi::Request request, std::uintptr_t address, std::size_t bytes);
  bool is_device_memory(std::uintptr_t address, std::size_t bytes);
  [[noreturn]] void fail_overrun(abi::Request request, std::uintptr_t address, std::size_t bytes);
  [[noreturn]] void fail_at(abi::Request request, const abi::Location& location, std::uint64_t a,
                            std::uint64_t b);
  void watch_for_spinning(const void* frame);
  bool all_are_spinning();
  void note_progress() { quiet_pauses_ = repeats_ = 0; }
  /// Ends the launch with the message in `failure_`.
  [[noreturn]] void fail();

  const Program& program_;
  const Launch& launch_;
  const MemoryMap* memory_;
  const std::atomic<bool>* abandoned_ = nullptr;
  abi::Builtins builtins_;
  Range static_shared_;
  std::uint64_t random_state_;
  bool descending_ = false;  // the order of a warp's lanes

  Share share_;
  std::vector<Slot> slots_;
  Slot* slot_ = nullptr;
  Thread* thread_ = nullptr;
  FiberGroup fibers_;
  std::vector<Fiber*> idle_fibers_;
  std::string failure_;

  std::array<Range, 16> recent_ranges_{};
  std::size_t ranges_found_ = 0;
  std::uint64_t loads_ = 0;
  std::uint64_t quiet_pauses_ = 0;
  std::uint64_t repeats_ = 0;  // pauses in a row of threads that are spinning: a streak
  std::uint64_t streak_ = 0;
};

std::uint64_t count_blocks(const Launch& launch);

/// A launch with its own, aligned copy of what `Launch` only points to.
class OwnedLaunch {
 public:
  explicit OwnedLaunch(const Launch& launch);
  Launch view() const;

 private:
  Launch launch_;
  std::vector<std::max_align_t> arguments_;
  std::string name_;
};

}  // namespace fusevec::device::simulator
