#include "device/driver_device.hpp"

#include <fmt/core.h>

#include "device/tracked_memory.hpp"
#include "fusevec/errors.hpp"

namespace fusevec::device {

DriverDevice::DriverDevice(std::string label, std::unique_ptr<Driver> driver)
    : label_(std::move(label)),
      driver_(std::move(driver)),
      properties_(driver_->properties()),
      deferred_(*driver_),
      pool_(*driver_, deferred_, label_, properties_.memory_bytes),
      staging_(*driver_),
      faults_(*driver_),
      kernels_(*driver_) {}

MemoryPtr DriverDevice::adopt(void* address, std::size_t bytes, std::function<void()> release) {
  // A kernel that touched it would end the context that the whole process shares.
  if (bytes > 0 && !driver_->can_reach(address)) {
    throw ValueError(fmt::format(
        "the pointer {} is not memory that {} can reach: pass device memory, or copy host data into a Vector",
        address, label_));
  }
  if (driver_->admit(address, bytes)) {
    release = [this, address, bytes, inner = std::move(release)] {
      driver_->forget(address, bytes);
      if (inner) inner();
    };
  }
  if (release) deferred_.run_ready();
  return std::make_shared<AdoptedMemory>(deferred_, static_cast<std::byte*>(address), bytes,
                                         std::move(release));
}

}  // namespace fusevec::device
