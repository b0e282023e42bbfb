#include "device/driver_stream.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/tracked_memory.hpp"
#include "support/counters.hpp"
#include "support/log.hpp"

namespace fusevec::device {
namespace {

constexpr std::size_t counter_bytes = 64 * sizeof(std::uint32_t);
constexpr std::size_t control_bytes = counter_bytes + sizeof(std::uint64_t);

// A serial number is a turn of the stream's mutex above a count. So memory can be marked with the last number
// of its turn, before anyone knows how many kernels will write it.
constexpr int serial_count_bits = 24;

Driver::StreamHandle open(Driver& driver, std::optional<Driver::StreamHandle> wrapped) {
  if (!wrapped) return driver.create_stream();
  driver.check_stream(*wrapped);
  return *wrapped;
}

}  // namespace

DriverStream::DriverStream(DriverDevice& device, std::optional<Driver::StreamHandle> wrapped)
    : device_(device),
      driver_(device.driver()),
      synchronous_(device.properties().synchronous),
      owned_(!wrapped),
      timeline_(std::make_shared<Timeline>(driver_, open(driver_, wrapped), synchronous_)) {
  try {
    device_.deferred().run_ready();
    faults_ = std::make_shared<FaultLog>(device_.faults(), timeline_);
    control_ = allocate(control_bytes, false);
    driver_.zero(queue(), control_->address(), control_bytes);
  } catch (...) {
    close();
    throw;
  }
}

DriverStream::~DriverStream() { close(); }

void DriverStream::close() noexcept {
  Fence last;
  bool failed = true;
  ignore_failure([&] {
    if (owned_) {
      driver_.synchronize(handle());
    } else {
      last = timeline_->fence();
    }
    failed = false;
  });
  timeline_->close(last);
  if (failed) return;
  ignore_failure([&] {
    if (owned_) driver_.destroy_stream(handle());
    if (faults_) device_.deferred().add({last}, [faults = faults_] { faults->close(); });
    device_.deferred().run_ready();
  });
}

Driver::StreamHandle DriverStream::queue() {
  timeline_->set_busy(true);
  return handle();
}

std::uint64_t DriverStream::first_serial_of_turn() { return mutex().turn() << serial_count_bits; }

Origin DriverStream::origin_of_turn() {
  return {faults_, first_serial_of_turn() + (std::uint64_t{1} << serial_count_bits) - 1};
}

MemoryPtr DriverStream::allocate(std::size_t bytes, bool counted) {
  Pool& pool = device_.pool();
  auto memory = std::make_shared<PooledMemory>(pool, pool.take(bytes, *timeline_), bytes, counted);
  memory->origin = origin_of_turn();
  if (!synchronous_) {
    memory->users.set_writer(timeline_);
    driver_.hand_out(queue(), memory->address(), bytes);
  }
  return memory;
}

void DriverStream::use(Memory& memory, Access access) {
  auto& tracked = static_cast<TrackedMemory&>(memory);
  timeline_->set_busy(true);
  const bool written_here = tracked.origin.log == faults_;
  if (written_here && access == Access::Read) return;

  if (!synchronous_) {
    const std::lock_guard lock(tracked.mutex);
    if (access == Access::Read) {
      tracked.users.add_reader(timeline_);
    } else {
      tracked.users.set_writer(timeline_);
    }
  }
  if (!written_here && tracked.origin.log) faults_->inherit(tracked.origin, first_serial_of_turn());
  if (access == Access::Write) tracked.origin = origin_of_turn();
}

void DriverStream::launch(const Kernel& kernel, const Launch& launch) {
  if (launch.grid[0] == 0 || launch.grid[1] == 0 || launch.grid[2] == 0) return;
  if (support::logging()) {
    std::string line = fmt::format("launch {} on {}", launch.name, device_.label());
    if (!synchronous_) {
      line += fmt::format(", grid {}, block {}", fmt::join(launch.grid, "x"), fmt::join(launch.block, "x"));
    }
    support::log(line);
  }
  driver_.launch(queue(), kernel, launch);
  support::counters.launches.add();
}

void DriverStream::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes > 0) driver_.copy(queue(), to, from, bytes);
}

void DriverStream::zero(std::byte* to, std::size_t bytes) {
  if (bytes > 0) driver_.zero(queue(), to, bytes);
}

void DriverStream::upload(std::byte* to, const void* from, std::size_t bytes) {
  if (synchronous_) return copy(to, static_cast<const std::byte*>(from), bytes);
  device_.staging().upload(queue(), to, static_cast<const std::byte*>(from), bytes);
}

void DriverStream::download(void* to, const std::byte* from, std::size_t bytes) {
  if (synchronous_ || bytes == 0) {
    copy(static_cast<std::byte*>(to), from, bytes);
    return wait();
  }
  device_.staging().download(queue(), static_cast<std::byte*>(to), from, bytes);
  finish_wait();
}

void DriverStream::wait() {
  driver_.synchronize(handle());
  finish_wait();
}

void DriverStream::finish_wait() {
  timeline_->set_busy(false);
  support::counters.host_waits.add();
  device_.deferred().run_ready();
  faults_->throw_pending();
}

SortResult DriverStream::sort(SortRequest request) {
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

FaultChannel DriverStream::fault_channel() {
  serial_ = std::max(serial_, first_serial_of_turn()) + 1;
  return {reinterpret_cast<std::uint64_t*>(control_->address() + counter_bytes), faults_->record(), serial_};
}

Workspace DriverStream::workspace(std::size_t board_bytes, std::size_t partial_bytes) {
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
