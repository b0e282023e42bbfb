#include "device/stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "device/tracked_memory.hpp"
#include "fusevec/errors.hpp"
#include "support/counters.hpp"
#include "support/log.hpp"

namespace fusevec::device {
namespace {

using Patience = SpareCapacity::Patience;

constexpr std::size_t counter_bytes = 64 * sizeof(std::uint32_t);
constexpr std::size_t control_bytes = counter_bytes + 2 * sizeof(std::uint64_t);

// A serial number is a turn of the stream's mutex above a count. So memory can be marked with the last number
// of its turn, before anyone knows how many kernels will write it.
constexpr int serial_count_bits = 24;

Driver::StreamHandle open(Driver& driver, std::optional<Driver::StreamHandle> wrapped) {
  if (!wrapped) return driver.create_stream();
  driver.check_stream(*wrapped);
  return *wrapped;
}

}  // namespace

Stream::Stream(Device& device, std::optional<Driver::StreamHandle> wrapped)
    : device_(device),
      driver_(device.driver()),
      synchronous_(device.properties().synchronous),
      owned_(!wrapped),
      user_has_handle_(!owned_),
      timeline_(std::make_shared<Timeline>(driver_, open(driver_, wrapped), synchronous_)) {
  if (!owned_) timeline_->refuse_capture();
  try {
    device_.deferred().run_ready();
    faults_ = std::make_shared<FaultLog>(device_.faults(), timeline_);
    control_ = take_from_pool(control_bytes, false);
    driver_.zero(queue(), control_->address(), control_bytes);
  } catch (...) {
    close();
    throw;
  }
}

Stream::~Stream() { close(); }

void Stream::close() noexcept {
  Fence last;
  bool failed = true, captured = false;
  ignore_failure([&] {
    driver_.check_alive();
    if (owned_) {
      driver_.synchronize(handle());
    } else {
      captured = !timeline_->is_known_idle() && driver_.is_capturing(handle());
      if (!captured) last = timeline_->fence();
    }
    failed = false;
  });
  if (captured) return timeline_->abandon();
  timeline_->close(last);
  if (failed) return;
  ignore_failure([&] {
    if (owned_) driver_.destroy_stream(handle());
    if (faults_) device_.deferred().add({last}, [faults = faults_] { faults->close(); });
    device_.deferred().run_ready();
  });
}

Driver::StreamHandle Stream::share_handle() {
  user_has_handle_ = true;
  return handle();
}

void Stream::check_turn() {
  if (checked_turn_ == mutex().turn()) return;
  driver_.check_alive();
  if (user_has_handle_) timeline_->refuse_capture();
  checked_turn_ = mutex().turn();
}

Driver::StreamHandle Stream::queue() {
  check_turn();
  timeline_->set_busy(true);
  return handle();
}

std::uint64_t Stream::first_serial_of_turn() { return mutex().turn() << serial_count_bits; }

Origin Stream::origin_of_turn() {
  return {faults_, first_serial_of_turn() + (std::uint64_t{1} << serial_count_bits) - 1};
}

MemoryPtr Stream::allocate(std::size_t bytes) {
  try {
    return take_from_pool(bytes, true);
  } catch (const OutOfMemory&) {
    if (!shrink_all()) throw;
  }
  return take_from_pool(bytes, true);
}

std::shared_ptr<PooledMemory> Stream::take_from_pool(std::size_t bytes, bool counted) {
  check_turn();
  Pool& pool = device_.pool();
  auto memory = std::make_shared<PooledMemory>(pool, pool.take(bytes, *timeline_), bytes, counted);
  memory->origin = origin_of_turn();
  if (!synchronous_) {
    become_writer(memory->users);
    driver_.hand_out(queue(), memory->address(), bytes);
  }
  return memory;
}

// The user's streams are unknown, so this waits for all of them, as cudaFree does.
void Stream::become_writer(Users& users) {
  if (users.end_loan(*timeline_)) driver_.synchronize_device();
  users.set_writer(timeline_);
}

void Stream::use(Memory& memory, Access access) {
  auto& tracked = static_cast<TrackedMemory&>(memory);
  check_turn();
  if (access == Access::Write && !synchronous_) {
    const std::lock_guard lock(tracked.mutex);
    become_writer(tracked.users);
  }
  track(tracked, access);
}

void Stream::lend(Memory& memory, Access access, Loan loan) {
  auto& tracked = static_cast<TrackedMemory&>(memory);
  check_turn();
  if (!synchronous_) {
    const std::lock_guard lock(tracked.mutex);
    if (access == Access::Write) tracked.users.set_writer(timeline_);
    tracked.users.lend(loan == Loan::ThisStream ? timeline_ : nullptr);
  }
  track(tracked, access);
}

// A writer is among the users already.
void Stream::track(TrackedMemory& memory, Access access) {
  timeline_->set_busy(true);
  const bool written_here = memory.origin.log == faults_;
  if (access == Access::Read && !synchronous_ && (!written_here || memory.moved)) {
    const std::lock_guard lock(memory.mutex);
    memory.users.add_reader(timeline_);
  }
  if (!written_here && memory.origin.log) faults_->inherit(memory.origin, first_serial_of_turn());
  if (access == Access::Write) {
    memory.origin = origin_of_turn();
    memory.mirror = nullptr;
  }
}

void Stream::shrink(Holder& array, std::size_t bytes) try {
  move_to_smaller(array, array.memory(), bytes);
} catch (const OutOfMemory&) {
  // The array is as good with its spare capacity.
}

void Stream::shrink_later(const std::shared_ptr<Holder>& array, const MemoryPtr& length,
                          std::size_t element_bytes) {
  device_.spare_capacity().watch(array, length, element_bytes);
}

void Stream::end_evaluation() {
  if (device_.spare_capacity().empty()) return;
  device_.spare_capacity().count_evaluation();
  device_.spare_capacity().give_back(*this, Patience::TakeWhatIsReady);
}

bool Stream::shrink_all() {
  check_turn();
  return device_.spare_capacity().give_back(*this, Patience::WaitForAll);
}

void Stream::move_to_smaller(Holder& array, const MemoryPtr& memory, std::size_t bytes) {
  std::shared_ptr<PooledMemory> smaller = take_from_pool(bytes, true);
  array.replace(memory, [&] {
    auto& old = static_cast<TrackedMemory&>(*memory);
    if (!synchronous_) {
      const std::lock_guard lock(old.mutex);
      old.users.add_reader(timeline_);
    }
    copy(smaller->address(), old.address(), bytes);
    smaller->origin = old.origin;
    smaller->moved = true;
    return smaller;
  });
}

bool Stream::would_wait_for_a_stranger(TrackedMemory& memory) const {
  const std::lock_guard lock(memory.mutex);
  return !memory.users.suit(*timeline_) && !memory.users.are_idle();
}

void Stream::launch(const Executable& kernel, const Launch& launch) {
  if (launch.grid[0] == 0 || launch.grid[1] == 0 || launch.grid[2] == 0) return;
  if (support::logging()) {
    std::string line = fmt::format("launch {} on {}", launch.name, device_.label());
    if (!synchronous_) {
      line += fmt::format(", grid {}, block {}", fmt::join(launch.grid, "x"), fmt::join(launch.block, "x"));
    }
    support::log(line);
  }
  try {
    driver_.launch(queue(), kernel, launch);
  } catch (...) {
    // A kernel that the simulator has stopped halfway leaves counts that would mislead the next.
    ignore_failure([&] { zero(control_->address(), counter_bytes); });
    throw;
  }
  support::counters.launches.add();
}

void Stream::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes > 0) driver_.copy(queue(), to, from, bytes);
}

void Stream::zero(std::byte* to, std::size_t bytes) {
  if (bytes > 0) driver_.zero(queue(), to, bytes);
}

void Stream::upload(std::byte* to, const void* from, std::size_t bytes) {
  if (synchronous_) return copy(to, static_cast<const std::byte*>(from), bytes);
  device_.staging().upload(queue(), to, static_cast<const std::byte*>(from), bytes);
}

void Stream::download(void* to, const std::byte* from, std::size_t bytes) {
  if (synchronous_ || bytes == 0) {
    copy(static_cast<std::byte*>(to), from, bytes);
    return wait();
  }
  device_.staging().download(queue(), static_cast<std::byte*>(to), from, bytes);
  finish_wait(!owned_);
}

std::byte* Stream::mirror(Memory& memory) {
  if (synchronous_ || memory.bytes() > PinnedCells::cell_bytes) return nullptr;
  return static_cast<PooledMemory&>(memory).add_mirror(device_.cells());
}

void Stream::read(void* to, Memory& memory, std::size_t offset, std::size_t bytes) {
  use(memory, Access::Read);
  const std::byte* mirror = static_cast<TrackedMemory&>(memory).mirror;
  if (mirror == nullptr || bytes == 0) return download(to, memory.address() + offset, bytes);
  driver_.synchronize(handle());
  finish_wait(!owned_);
  std::memcpy(to, mirror + offset, bytes);
}

void Stream::wait() {
  check_turn();
  driver_.synchronize(handle());
  finish_wait(true);
}

void Stream::finish_wait(bool stays_idle) {
  timeline_->set_busy(false);
  if (device_.spare_capacity().give_back(*this, Patience::TakeWhatIsReady) && stays_idle) {
    driver_.synchronize(handle());
    timeline_->set_busy(false);
  }
  support::counters.host_waits.add();
  device_.deferred().run_ready();
  faults_->throw_pending();
}

SortResult Stream::sort(SortRequest request) {
  if (request.count == 0) return {allocate(0), request.value_bytes > 0 ? allocate(0) : nullptr};
  if (support::logging()) {
    support::log(fmt::format("launch a radix sort of {} keys on {}", request.count, device_.label()));
  }
  for (const MemoryPtr* spare : {&request.spare_keys, &request.spare_values}) {
    if (*spare) use(**spare, Access::Write);
  }
  const bool probes = !synchronous_ && request.count >= sort_probe_threshold;
  SortResult result =
      driver_.sort(queue(), std::move(request), [&](std::size_t bytes) { return allocate(bytes); });
  support::counters.launches.add();
  if (probes) support::counters.host_waits.add();
  return result;
}

void Stream::multiply(const ProductRequest& request) {
  if (const graph::ProductLayout& layout = request.layout; support::logging()) {
    support::log(fmt::format("launch {} products of ({}, {}) and ({}, {}) on {}",
                             layout.groups * layout.batch, layout.rows, layout.depth, layout.depth,
                             layout.columns, device_.label()));
  }
  driver_.multiply(queue(), request, [&](std::size_t bytes) { return allocate(bytes); });
  support::counters.launches.add();
}

FaultChannel Stream::fault_channel() {
  serial_ = std::max(serial_, first_serial_of_turn()) + 1;
  return {reinterpret_cast<std::uint64_t*>(control_->address() + counter_bytes), faults_->record(), serial_};
}

Workspace Stream::workspace(std::size_t board_bytes, std::size_t partial_bytes) {
  const auto lacks = [](const MemoryPtr& memory, std::size_t bytes) {
    return bytes > (memory ? memory->bytes() : 0);
  };
  if (lacks(partials_, partial_bytes)) partials_ = allocate(Pool::capacity_for(partial_bytes));
  if (lacks(boards_, board_bytes)) {
    MemoryPtr boards = allocate(Pool::capacity_for(board_bytes));
    zero(boards->address(), boards->bytes());
    boards_ = std::move(boards);
  }
  if (epoch_ == UINT32_MAX) {
    if (boards_) zero(boards_->address(), boards_->bytes());
    epoch_ = 0;
  }
  return {reinterpret_cast<std::uint32_t*>(control_->address()), boards_ ? boards_->address() : nullptr,
          partials_ ? partials_->address() : nullptr, ++epoch_};
}

}  // namespace fusevec::device
