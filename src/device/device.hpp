#pragma once

#include <memory>
#include <string>

#include "device/deferred.hpp"
#include "device/faults.hpp"
#include "device/kernel_table.hpp"
#include "device/pool.hpp"
#include "device/spare_capacity.hpp"
#include "device/staging.hpp"

namespace fusevec::device {

/// What a device's streams share, over its own Driver. Devices live until the process ends.
class Device final : public graph::Place {
 public:
  Device(std::string label, std::unique_ptr<Driver> driver);

  std::string_view label() const override { return label_; }
  const kernel::Target& target() const { return properties_.target; }
  /// From the kernels already loaded, the disk cache or the compiler. Threads that want the same source share
  /// one compile. Throws CompileError. The CPU device takes both languages.
  ExecutablePtr load(const Source& source) { return load_all({&source, 1}).front(); }
  /// The same for several, on all threads.
  std::vector<ExecutablePtr> load_all(std::span<const Source> sources) { return kernels_.load(sources); }
  /// Wraps someone else's memory; `release` runs once its last owner is gone and queued work on it has ended,
  /// under no lock of the library's. Throws a ValueError for an address that the device cannot reach, and
  /// then does not call `release`.
  MemoryPtr adopt(void* address, std::size_t bytes, std::function<void()> release);

  const Driver::Properties& properties() const { return properties_; }
  Driver& driver() { return *driver_; }
  Deferred& deferred() { return deferred_; }
  PinnedCells& cells() { return cells_; }
  Pool& pool() { return pool_; }
  SpareCapacity& spare_capacity() { return spare_capacity_; }
  Staging& staging() { return staging_; }
  FaultRegistry& faults() { return faults_; }

 private:
  const std::string label_;
  const std::unique_ptr<Driver> driver_;
  const Driver::Properties properties_;
  Deferred deferred_;
  PinnedCells cells_;
  Pool pool_;
  SpareCapacity spare_capacity_;
  Staging staging_;
  FaultRegistry faults_;
  KernelTable kernels_;
};

}  // namespace fusevec::device
