#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fusevec/detail/export.hpp"
#include "fusevec/detail/standard_library.hpp"

namespace fusevec {
namespace detail {
struct DeviceAccess;
}

/// Where arrays live and kernels run. A cheap handle.
class FUSEVEC_API Device {
 public:
  /// GPU number `index`. Throws a DeviceError that says why if it is unavailable.
  static Device cuda(int index = 0);
  static Device cpu();
  /// Runs the GPU's kernels on the host, slowly, and checks them.
  static Device simulator();

  /// "cuda:0", "cpu" or "simulator", as FUSEVEC_DEVICE takes it.
  std::string name() const;
  /// The hardware, for people to read.
  std::string description() const;
  /// Gives the memory that is kept for reuse back to the system, for other libraries to use. It may wait.
  void trim() const;
  /// Runs `work` with a GPU's CUDA context current, for libraries that expect one. Elsewhere it just runs it.
  void with_context(const std::function<void()>& work) const;

  bool operator==(const Device&) const = default;

 private:
  friend detail::DeviceAccess;
  explicit Device(void* implementation) : implementation_(implementation) {}

  void* implementation_;
};

/// Prints the device's name.
FUSEVEC_API std::ostream& operator<<(std::ostream& out, const Device& device);

/// The usable GPUs, then the CPU and the simulator.
FUSEVEC_API std::vector<Device> devices();
/// What FUSEVEC_DEVICE names; without it the first GPU, else the CPU.
FUSEVEC_API Device default_device();

/// An ordered queue of work on one device. Copies share the queue. Each thread has a default one per device.
class FUSEVEC_API Stream {
 public:
  explicit Stream(Device device);
  /// Queues work on someone else's `cudaStream_t`, which must outlive the result and its copies.
  static Stream wrap(Device device, void* native_handle);

  Device device() const;
  /// The `cudaStream_t` on a GPU, null on the CPU.
  void* native_handle() const;
  /// Waits for the queued work, and throws the fault that it found, if any.
  void synchronize() const;

  // A move copies, so that a Stream is never empty.
  Stream(const Stream&) = default;
  Stream& operator=(const Stream&) = default;
  bool operator==(const Stream&) const = default;

 private:
  friend detail::DeviceAccess;
  Stream() = default;

  std::shared_ptr<void> implementation_;
};

/// Waits for all the work that this thread has queued, and throws the fault that it found, if any.
FUSEVEC_API void synchronize();

/// Sets where and how this thread evaluates, until it ends. What is left out stays as it was.
class FUSEVEC_API Scope {
 public:
  struct Options {
    /// For new vectors, and expressions that read none. Without it, the device of `stream`.
    std::optional<Device> device = std::nullopt;
    /// For all work on the stream's device.
    std::optional<Stream> stream = std::nullopt;
    /// False runs each operation as a kernel of its own.
    std::optional<bool> fuse = std::nullopt;
    /// True allows contraction and faster, less exact functions.
    std::optional<bool> fast_math = std::nullopt;
  };

  [[nodiscard]] explicit Scope(Options options);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  friend detail::DeviceAccess;

  Options options_;
  Scope* outer_;
};

/// Counts for the whole process, over all devices.
struct Stats {
  std::int64_t launches = 0;    ///< A sort counts as one.
  std::int64_t compiles = 0;    ///< Kernels that NVRTC or the host compiler has built.
  std::int64_t disk_hits = 0;   ///< Kernels that came from the disk cache instead.
  std::int64_t host_waits = 0;  ///< Times that the host has waited for a device.
  std::int64_t bytes_live = 0;  ///< In arrays and scratch memory now, without what is kept for reuse.
  std::int64_t bytes_peak = 0;  ///< The most that `bytes_live` has been.
};

FUSEVEC_API Stats stats();

}  // namespace fusevec
