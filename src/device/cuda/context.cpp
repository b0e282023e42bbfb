#include "device/cuda/context.hpp"

#include "fusevec/errors.hpp"

namespace fusevec::device::cuda {

CUcontext PrimaryContext::get(const Api& cu) {
  CUcontext context = context_.load(std::memory_order_acquire);
  if (context == nullptr) return retain(cu);
  unsigned long long id = id_;
  const CUresult result = cu.CtxGetId(context, &id);
  if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED || id != id_) {
    throw DeviceError(
        "the GPU has been reset, as by cudaDeviceReset, which destroyed fusevec's vectors, streams and "
        "kernels on it: reset it only after their last use");
  }
  check(result, "identify the GPU's context");
  return context;
}

CUcontext PrimaryContext::retain(const Api& cu) {
  const std::lock_guard lock(mutex_);
  CUcontext context = context_;
  if (context != nullptr) return context;
  check(cu.DevicePrimaryCtxRetain(&context, device_), "open the GPU's context");
  check(cu.CtxGetId(context, &id_), "identify the GPU's context");
  context_ = context;
  return context;
}

}  // namespace fusevec::device::cuda
