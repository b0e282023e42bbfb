#pragma once

#include <memory>
#include <optional>

#include "device/driver_device.hpp"

namespace fusevec::device {

/// The stream of every device.
class DriverStream final : public Stream {
 public:
  /// Makes a stream of its own, unless it is given a user's. Throws OutOfMemory.
  explicit DriverStream(DriverDevice& device, std::optional<Driver::StreamHandle> wrapped = std::nullopt);
  /// Waits for a stream of its own, but not for a user's.
  ~DriverStream() override;

  DriverDevice& device() const override { return device_; }
  Driver::StreamHandle handle() const { return timeline_->handle(); }

  MemoryPtr allocate(std::size_t bytes) override { return allocate(bytes, true); }
  void use(Memory& memory, Access access) override;
  void launch(const Kernel& kernel, const Launch& launch) override;
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override;
  void zero(std::byte* to, std::size_t bytes) override;
  void upload(std::byte* to, const void* from, std::size_t bytes) override;
  void download(void* to, const std::byte* from, std::size_t bytes) override;
  void wait() override;
  SortResult sort(SortRequest request) override;
  FaultChannel fault_channel() override;
  Workspace workspace(std::size_t board_bytes, std::size_t partial_bytes) override;

 private:
  MemoryPtr allocate(std::size_t bytes, bool counted);
  /// The handle, for work that is about to be queued.
  Driver::StreamHandle queue();
  void finish_wait();
  void close() noexcept;
  std::uint64_t first_serial_of_turn();
  Origin origin_of_turn();

  DriverDevice& device_;
  Driver& driver_;
  const bool synchronous_;
  const bool owned_;
  const TimelinePtr timeline_;
  std::shared_ptr<FaultLog> faults_;

  MemoryPtr control_;  // the workspace's counters, then the fault channel's claim
  MemoryPtr boards_, partials_;
  std::uint64_t serial_ = 0;
  std::uint32_t epoch_ = 0;
};

}  // namespace fusevec::device
