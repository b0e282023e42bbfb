#include "device/simulator/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "fusevec/errors.hpp"

namespace fusevec::device::simulator {
namespace {

using abi::Request;

constexpr std::size_t resident_blocks = 4;
// After this many loads a thread is paused, in case it is polling. Short loops divide it, and so are always
// paused at the same point, which shows sooner that they never end.
constexpr std::uint64_t time_slice = 2520;

thread_local Scheduler* active = nullptr;

uint3 to_uint3(const std::array<std::uint32_t, 3>& size) { return {size[0], size[1], size[2]}; }

}  // namespace

std::uint64_t count_blocks(const Launch& launch) {
  return std::uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
}

OwnedLaunch::OwnedLaunch(const Launch& launch)
    : launch_(launch),
      arguments_(launch.arguments.size() / sizeof(std::max_align_t) + 1),
      name_(launch.name) {
  std::copy(launch.arguments.begin(), launch.arguments.end(),
            reinterpret_cast<std::byte*>(arguments_.data()));
}

Launch OwnedLaunch::view() const {
  Launch launch = launch_;
  launch.arguments = std::as_bytes(std::span(arguments_)).first(launch_.arguments.size());
  launch.name = name_.c_str();
  return launch;
}

Scheduler::Scheduler(const Program& program, const Launch& launch, const MemoryMap* memory,
                     std::uint64_t seed)
    : program_(program),
      launch_(launch),
      memory_(memory),
      builtins_(program.module().builtins()),
      static_shared_(program.static_shared()),
      random_state_(seed),
      fibers_(run_threads, this) {
  const std::size_t slots =
      memory == nullptr ? 1 : std::min<std::uint64_t>(resident_blocks, count_blocks(launch));
  for (std::size_t i = 0; i < slots; ++i) {
    Slot& slot = slots_.emplace_back(Slot{Block(launch.block)});
    // With room to spare, so that a short overrun is known for one of shared memory.
    slot.dynamic_shared.resize(launch.shared_bytes / sizeof(Chunk) + 64);
    if (memory == nullptr) continue;
    slot.static_shared.resize(static_shared_.size());
    slot.block.races.resize(static_shared_.size() + launch.shared_bytes, slot.block.size());
  }
}

void Scheduler::run(Share share) {
  share_ = share;
  for (Slot& slot : slots_) start_next_block(slot);
  if (!choose_thread(false)) return;
  active = this;
  fibers_.switch_to(fiber_for(*thread_));
  if (!failure_.empty()) throw DeviceError(fmt::format("{}: {}", launch_.name, failure_));
}

void Scheduler::run_threads(void* scheduler) {
  auto& self = *static_cast<Scheduler*>(scheduler);
  Fiber& fiber = self.fibers_.current();
  const auto run_thread = self.program_.module().run_thread;
  for (;;) {
    self.thread_->fiber = &fiber;
    run_thread(self.launch_.arguments.data());
    self.thread_->fiber = nullptr;
    self.slot_->block.finish(*self.thread_);
    self.note_progress();
    if (self.slot_->block.is_finished()) self.start_next_block(*self.slot_);

    const bool more = self.choose_thread(true);
    if (more && self.thread_->fiber == nullptr) continue;
    self.idle_fibers_.push_back(&fiber);
    self.fibers_.switch_to(more ? *self.thread_->fiber : self.fibers_.caller());
  }
}

void Scheduler::start_next_block(Slot& slot) {
  if (share_.count == 0) return;
  const std::uint64_t number = share_.first, width = launch_.grid[0], height = launch_.grid[1];
  share_.first = (number + share_.stride) % count_blocks(launch_);
  --share_.count;

  enter(slot);
  slot.index = {static_cast<unsigned>(number % width), static_cast<unsigned>(number / width % height),
                static_cast<unsigned>(number / width / height)};
  slot.block.start();
  if (memory_ != nullptr) {
    std::memset(reinterpret_cast<void*>(static_shared_.begin), poison, static_shared_.size());
    std::memset(slot.dynamic_shared.data(), poison, launch_.shared_bytes);
    descending_ = random() % 2 == 0;
  }
  *builtins_.block_index = slot.index;
  *builtins_.block_size = to_uint3(launch_.block);
  *builtins_.grid_size = to_uint3(launch_.grid);
  *builtins_.dynamic_shared = reinterpret_cast<unsigned char*>(slot.dynamic_shared.data());
}

void Scheduler::enter(Slot& slot) {
  if (slot_ != nullptr && slot_ != &slot) {
    void* storage = reinterpret_cast<void*>(static_shared_.begin);
    std::memcpy(slot_->static_shared.data(), storage, static_shared_.size());
    std::memcpy(storage, slot.static_shared.data(), static_shared_.size());
  }
  slot_ = &slot;
}

// Gives false when all blocks have ended.
bool Scheduler::choose_thread(bool stay_in_warp) {
  if (slot_ == nullptr) return false;
  int warp = thread_ != nullptr ? thread_->warp() : -1;
  int lane = thread_ != nullptr ? thread_->number % 32 : -1;
  if (!stay_in_warp || slot_->block.ready_lanes(warp) == 0) {
    if (slot_->block.ready_warps() == 0 && !slot_->block.is_finished()) {
      failure_ =
          fmt::format("deadlock in block {}: {}", to_string(slot_->index), slot_->block.describe_waiting());
      fail();
    }
    if (slot_->block.is_finished() || (memory_ != nullptr && random() % 4 == 0)) choose_block();
    if (slot_->block.is_finished()) return false;
    // In order, a warp's turn ends after its last lane, so that every thread has one.
    const bool turn_goes_on = memory_ == nullptr && !stay_in_warp && thread_ != nullptr &&
                              slot_->block.ready_lanes(warp) >> lane > 1;
    if (!turn_goes_on) {
      warp = choose_bit(
          slot_->block.ready_warps(),
          memory_ != nullptr ? static_cast<int>(random() % (slot_->block.size() / 32 + 1)) - 1 : warp);
      lane = memory_ != nullptr ? static_cast<int>(random() % 32) : -1;
    }
  }
  const std::uint32_t lanes = slot_->block.ready_lanes(warp);
  lane =
      descending_ ? (lane - 1 - std::countl_zero(std::rotl(lanes, 32 - lane))) & 31 : choose_bit(lanes, lane);
  thread_ = &slot_->block.thread(warp, lane);
  *builtins_.thread_index = thread_->index;
  loads_ = 0;
  return true;
}

void Scheduler::choose_block() {
  const std::size_t first = random();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[(first + i) % slots_.size()];
    if (!slot.block.is_finished()) return enter(slot);
  }
}

// The next set bit after `last`, going round.
int Scheduler::choose_bit(std::uint32_t bits, int last) {
  return (last + 1 + std::countr_zero(std::rotr(bits, last + 1))) & 31;
}

Fiber& Scheduler::fiber_for(Thread& thread) {
  if (thread.fiber != nullptr) return *thread.fiber;
  if (!idle_fibers_.empty()) {
    Fiber* fiber = idle_fibers_.back();
    idle_fibers_.pop_back();
    return *fiber;
  }
  Fiber* fiber = fibers_.create();
  if (fiber == nullptr) {
    failure_ = "there is no address space left for the stacks of its threads; raise the limit of ulimit -v";
    fail();
  }
  return *fiber;
}

void Scheduler::reschedule(bool stay_in_warp) {
  const Thread* self = thread_;
  choose_thread(stay_in_warp);
  if (thread_ != self) fibers_.switch_to(fiber_for(*thread_));
}

std::uint64_t Scheduler::wait(Request request, std::uint64_t mask, std::uint64_t value,
                              std::uint64_t source) {
  Thread& self = *thread_;
  self.request = request;
  self.mask = static_cast<std::uint32_t>(mask);
  self.value = value;
  self.source = source % 32;
  if ((self.mask & self.lane_bit()) == 0) {
    failure_ = fmt::format(
        "thread {} of block {} calls a warp function with mask {:#010x}, which leaves out its own lane",
        to_string(self.index), to_string(slot_->index), self.mask);
    fail();
  }
  slot_->block.arrive(self);
  if (!slot_->block.is_ready(self)) {
    reschedule(true);
  } else if (request != Request::Shuffle && random() % 2 == 0) {
    reschedule(false);  // it may be polling for another warp or block
  }
  return self.result;
}

std::uint32_t Scheduler::random() {
  random_state_ = random_state_ * 6364136223846793005 + 1442695040888963407;
  return static_cast<std::uint32_t>(random_state_ >> 33);
}

unsigned long long Scheduler::serve(Request request, unsigned long long a, unsigned long long b,
                                    unsigned long long c) {
  Scheduler& self = *active;
  const void* frame = __builtin_frame_address(0);
  switch (request) {
    case Request::Load:
      // Pausing comes first: the access itself happens on return.
      if (++self.loads_ == time_slice) {
        self.watch_for_spinning(frame);
        self.reschedule(false);
      }
      [[fallthrough]];
    case Request::Store:
    case Request::Atomic: self.access(request, a, b); return 0;
    case Request::AtomicDone:
      a != 0 ? self.note_progress() : self.watch_for_spinning(frame);
      if (self.random() % 32 == 0) self.reschedule(false);
      return 0;
    case Request::Fence:
      if (self.memory_ == nullptr) return 0;
      self.slot_->block.races.fence(self.thread_->number);
      self.watch_for_spinning(frame);
      self.reschedule(false);
      return 0;
    case Request::SyncBlock: self.watch_for_spinning(frame); return self.wait(request, ~0U, a, 0);
    case Request::SyncWarp:
    case Request::Ballot:
    case Request::Match: self.watch_for_spinning(frame); [[fallthrough]];
    case Request::Shuffle: return self.wait(request, a, b, c);
    default: self.fail_at(request, *reinterpret_cast<const abi::Location*>(a), b, c);
  }
}

}  // namespace fusevec::device::simulator
