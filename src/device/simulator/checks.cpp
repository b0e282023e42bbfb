// The half of the Scheduler that finds a kernel's mistakes.

#include <fmt/core.h>

#include <cstdlib>
#include <utility>

#include "device/simulator/scheduler.hpp"
#include "fusevec/errors.hpp"
#include "jit/host_compiler.hpp"

namespace fusevec::device::simulator {
namespace {

using abi::Request;

// Looking for an endless loop costs time, so it starts only after this many pauses with nothing written.
constexpr std::uint64_t patience = 2048;
// The most pauses that one round of an endless loop may have, and still be noticed.
constexpr int longest_loop = 12;

const char* verb(Request request) {
  return request == Request::Load ? "reads" : request == Request::Store ? "writes" : "atomically updates";
}

}  // namespace

void Scheduler::access(Request request, std::uintptr_t address, std::size_t bytes) {
  if (request == Request::Store) note_progress();
  if (request == Request::Atomic && address % bytes != 0) {
    fail_at(Request::Misaligned, {"an atomic operation", 0, 0}, address, bytes);
  }
  const Range dynamic_shared = range_of(slot_->dynamic_shared.data(), launch_.shared_bytes);
  std::size_t offset = 0;
  if (static_shared_.holds(address, bytes)) {
    offset = address - static_shared_.begin;
  } else if (dynamic_shared.holds(address, bytes)) {
    offset = static_shared_.size() + (address - dynamic_shared.begin);
  } else {
    if (!is_device_memory(address, bytes)) fail_overrun(request, address, bytes);
    return;
  }
  if (request == Request::Atomic) return;
  if (const auto other =
          slot_->block.races.access(offset, bytes, thread_->number, request == Request::Store)) {
    failure_ = fmt::format(
        "missing barrier: thread {} of block {} {} shared memory that thread {} {}, with no "
        "__syncthreads or __syncwarp between them",
        to_string(thread_->index), to_string(slot_->index), verb(request),
        to_string(slot_->block.index_of(*other)), request == Request::Store ? "read" : "wrote");
    fail();
  }
}

bool Scheduler::is_device_memory(std::uintptr_t address, std::size_t bytes) {
  for (const Range& range : recent_ranges_) {
    if (range.holds(address, bytes)) return true;
  }
  if (bytes == 0 || program_.image().holds(address, bytes)) return true;
  if (range_of(launch_.arguments.data(), launch_.arguments.size()).holds(address, bytes)) return true;
  const Range found = memory_->find(address, bytes);
  recent_ranges_[ranges_found_++ % recent_ranges_.size()] = found;
  return found.size() != 0;
}

void Scheduler::fail_overrun(Request request, std::uintptr_t address, std::size_t bytes) {
  const Range dynamic_shared =
      range_of(slot_->dynamic_shared.data(), slot_->dynamic_shared.size() * sizeof(Chunk));
  failure_ = fmt::format("overrun: thread {} of block {} {} {} bytes ", to_string(thread_->index),
                         to_string(slot_->index), verb(request), bytes);
  if (dynamic_shared.holds(address)) {
    failure_ += fmt::format("at offset {} of {} bytes of dynamic shared memory",
                            address - dynamic_shared.begin, launch_.shared_bytes);
  } else if (Range{static_shared_.begin, static_shared_.end + 16}.holds(address)) {
    failure_ += "past the end of its __shared__ variables";
  } else {
    failure_ += memory_->describe(address);
  }
  fail();
}

void Scheduler::fail_at(Request request, const abi::Location& location, std::uint64_t a, std::uint64_t b) {
  {
    const std::string who =
        fmt::format("thread {} of block {}", to_string(thread_->index), to_string(slot_->index));
    if (request == Request::Misaligned) {
      failure_ = fmt::format("misaligned access: {} needs an address that is a multiple of {}, and has {:#x}",
                             who, b, a);
    } else if (request == Request::OutOfBounds) {
      failure_ = fmt::format("overrun: {} uses index {} in a shared or local array that has no such element",
                             who, static_cast<std::int32_t>(a));
    } else {
      failure_ = fmt::format("division by zero: {} {}", who, jit::bad_division);
    }
  }
  if (location.line != 0) failure_ += fmt::format(", at line {} of {}", location.line, location.file);
  fail();
}

// A thread whose whole state comes round again, while no thread writes or ends, will go round for ever. Once
// all that can run have done so, nothing is left that could release them.
void Scheduler::watch_for_spinning(const void* frame) {
  if (abandoned_ != nullptr && *abandoned_) {
    failure_ = "another block has failed";
    fail();
  }
  if (memory_ == nullptr || ++quiet_pauses_ < patience) return;
  Thread& self = *thread_;
  const std::uint64_t state = fibers_.hash_stack(frame);
  if (state == self.snapshot) {
    self.spinning = true;
    self.pauses_since_snapshot = 0;
  } else if (++self.pauses_since_snapshot > longest_loop) {
    self.spinning = false;
    self.snapshot = state;
    self.pauses_since_snapshot = 0;
  }
  repeats_ = self.spinning ? repeats_ + 1 : 0;
  if (repeats_ == 0) return;
  if (repeats_ == 1) ++streak_;
  if (std::exchange(self.streak, streak_) != streak_) self.rounds_in_streak = 0;
  if (state == self.snapshot) ++self.rounds_in_streak;
  if (repeats_ % 256 != 0 || !all_are_spinning()) return;
  failure_ = fmt::format(
      "deadlock: thread {} of block {} polls memory that no running thread will write. Only {} blocks "
      "run at a time, and not in the order of their numbers",
      to_string(self.index), to_string(slot_->index), slots_.size());
  fail();
}

bool Scheduler::all_are_spinning() {
  for (Slot& slot : slots_) {
    for (int number = 0; number < static_cast<int>(slot.block.size()); ++number) {
      const Thread& thread = slot.block.thread(number / 32, number % 32);
      if (slot.block.is_ready(thread) && (thread.streak != streak_ || thread.rounds_in_streak < 3))
        return false;
    }
  }
  return true;
}

void Scheduler::fail() {
  if (&fibers_.current() == &fibers_.caller())
    throw DeviceError(fmt::format("{}: {}", launch_.name, failure_));
  fibers_.switch_to(fibers_.caller());
  std::abort();  // no failed launch is resumed
}

}  // namespace fusevec::device::simulator
