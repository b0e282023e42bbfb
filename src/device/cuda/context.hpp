#pragma once

#include <atomic>
#include <mutex>

#include "device/cuda/api.hpp"
#include "support/fork.hpp"

namespace fusevec::device::cuda {

/// A GPU's primary context, which the CUDA runtime and other libraries share. It costs device memory, so it
/// is retained only once it is bound; it is never released.
class PrimaryContext {
 public:
  explicit PrimaryContext(CUdevice device) : device_(device) {}

  /// Throws a DeviceError once the GPU has been reset, since the handles from before would crash the driver.
  CUcontext get(const Api& cu);

 private:
  CUcontext retain(const Api& cu);

  const CUdevice device_;
  support::Mutex mutex_;
  std::atomic<CUcontext> context_{nullptr};
  unsigned long long id_ = 0;  // a context that restarts keeps its handle, but not this
};

/// The driver's functions, with a context current until this ends. The thread's own is then as it was found.
class Bound {
 public:
  explicit Bound(PrimaryContext& primary) : api_(api()) {
    CUcontext wanted = primary.get(api_);
    CUcontext current = nullptr;
    check(api_.CtxGetCurrent(&current), "find the current context");
    pushed_ = current != wanted;
    if (pushed_) check(api_.CtxPushCurrent(wanted), "bind the GPU's context");
  }
  Bound(const Bound&) = delete;
  Bound& operator=(const Bound&) = delete;
  ~Bound() {
    CUcontext popped = nullptr;
    if (pushed_) api_.CtxPopCurrent(&popped);
  }

  const Api* operator->() const { return &api_; }

 private:
  const Api& api_;
  bool pushed_;
};

}  // namespace fusevec::device::cuda
