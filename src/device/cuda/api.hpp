#pragma once

// The functions of libcuda, which is opened at first use so that the library loads where there is none.

#include <cuda.h>
#include <cudaTypedefs.h>

namespace fusevec::device::cuda {

// clang-format off
/// Each with the version of its signature. Names lack their "cu", because cuda.h defines many as macros.
#define FUSEVEC_DRIVER_FUNCTIONS(F)                                                             \
  F(Init, 2000) F(GetErrorName, 6000) F(GetErrorString, 6000)                                   \
  F(DeviceGetCount, 2000) F(DeviceGet, 2000) F(DeviceGetName, 2000)                             \
  F(DeviceGetAttribute, 2000) F(DeviceTotalMem, 3020) F(DevicePrimaryCtxRetain, 7000)           \
  F(CtxGetCurrent, 4000) F(CtxPushCurrent, 4000) F(CtxPopCurrent, 4000) F(CtxSynchronize, 2000) \
  F(MemAlloc, 3020) F(MemFree, 3020) F(MemHostAlloc, 2020)                                      \
  F(MemFreeHost, 2000) F(PointerGetAttribute, 4000)                                             \
  F(StreamCreate, 2000) F(StreamDestroy, 4000) F(StreamQuery, 2000)                             \
  F(StreamSynchronize, 2000) F(StreamWaitEvent, 3020)                                           \
  F(EventCreate, 2000) F(EventDestroy, 4000) F(EventRecord, 2000)                               \
  F(EventQuery, 2000) F(EventSynchronize, 2000)                                                 \
  F(MemcpyAsync, 4000) F(MemsetD8Async, 3020)                                                   \
  F(ModuleLoadData, 2000) F(ModuleUnload, 2000) F(ModuleGetFunction, 2000)                      \
  F(FuncGetAttribute, 2020) F(FuncSetAttribute, 9000) F(LaunchKernel, 4000)                     \
  F(OccupancyMaxActiveBlocksPerMultiprocessor, 6050)                                            \
  F(CtxGetId, 12000) F(CtxGetDevice, 2000) F(StreamGetCtx, 9020) F(StreamIsCapturing, 10000)
// clang-format on

struct Api {
#define FUSEVEC_DECLARE(name, version) PFN_cu##name##_v##version name = nullptr;
  FUSEVEC_DRIVER_FUNCTIONS(FUSEVEC_DECLARE)
#undef FUSEVEC_DECLARE
};

/// The initialised driver. Throws a DeviceError that says why there is none, also in a forked child.
const Api& api();
/// Whether the reason is that this machine has no driver or no GPU.
bool lacks_driver_or_gpu();

[[noreturn]] void fail(CUresult result, const char* action);

/// `action` completes "CUDA failed to".
inline void check(CUresult result, const char* action) {
  if (result != CUDA_SUCCESS) fail(result, action);
}

}  // namespace fusevec::device::cuda
