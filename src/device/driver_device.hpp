#pragma once

#include <memory>
#include <string>

#include "device/deferred.hpp"
#include "device/faults.hpp"
#include "device/kernel_table.hpp"
#include "device/pool.hpp"
#include "device/staging.hpp"

namespace fusevec::device {

/// Every device is this over its own Driver: it holds what the device's streams share.
class DriverDevice final : public Device {
 public:
  DriverDevice(std::string label, std::unique_ptr<Driver> driver);

  std::string_view label() const override { return label_; }
  const plan::Target& target() const override { return properties_.target; }
  KernelPtr load(const Source& source) override { return kernels_.load(source); }
  /// Throws a ValueError for an address that the device cannot reach, and then does not call `release`.
  MemoryPtr adopt(void* address, std::size_t bytes, std::function<void()> release) override;

  const Driver::Properties& properties() const { return properties_; }
  Driver& driver() { return *driver_; }
  Deferred& deferred() { return deferred_; }
  Pool& pool() { return pool_; }
  Staging& staging() { return staging_; }
  FaultRegistry& faults() { return faults_; }

 private:
  const std::string label_;
  const std::unique_ptr<Driver> driver_;
  const Driver::Properties properties_;
  Deferred deferred_;
  Pool pool_;
  Staging staging_;
  FaultRegistry faults_;
  KernelTable kernels_;
};

}  // namespace fusevec::device
