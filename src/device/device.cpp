#include "device/device.hpp"

#include "device/deleters.hpp"
#include "device/tracked_memory.hpp"

namespace fusevec::device {

Device::Device(std::string label, std::unique_ptr<Driver> driver)
    : label_(std::move(label)),
      driver_(std::move(driver)),
      properties_(driver_->properties()),
      deferred_(*driver_),
      cells_(*driver_),
      pool_(*driver_, deferred_, cells_, label_, properties_.memory_bytes),
      spare_capacity_(*driver_),
      staging_(*driver_),
      faults_(*driver_, cells_),
      kernels_(*driver_) {}

MemoryPtr Device::adopt(void* address, std::size_t bytes, std::function<void()> release) {
  // A kernel that touched it would end the context that the whole process shares.
  if (bytes > 0) driver_->check_pointer(address);
  if (release) release = [deleter = std::move(release)] { run_deleter(deleter); };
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
