#pragma once

#include <atomic>
#include <mutex>

#include "device/cuda/api.hpp"

namespace fusevec::device::cuda {

/// A GPU's primary context, which the CUDA runtime and other libraries share. It costs device memory, so it
/// is retained only once it is bound; it is never released.
class PrimaryContext {
 public:
  explicit PrimaryContext(CUdevice device) : device_(device) {}

  CUcontext get(const Api& cu) {
    if (CUcontext context = context_.load(std::memory_order_acquire)) return context;
    const std::lock_guard lock(mutex_);
    CUcontext context = context_;
    if (context == nullptr) check(cu.DevicePrimaryCtxRetain(&context, device_), "open the GPU's context");
    context_ = context;
    return context;
  }

 private:
  const CUdevice device_;
  std::mutex mutex_;
  std::atomic<CUcontext> context_{nullptr};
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
