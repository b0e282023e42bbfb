#include "device/cuda/driver.hpp"

#include <fmt/core.h>

#include <array>

#include "device/cuda/context.hpp"
#include "device/cuda/cublas.hpp"
#include "device/cuda/module.hpp"
#include "device/cuda/profiler_range.hpp"
#include "device/cuda/sort.hpp"
#include "fusevec/errors.hpp"
#include "jit/nvrtc.hpp"

namespace fusevec::device::cuda {
namespace {

// The radix sort has no code for older GPUs.
constexpr int oldest_architecture = 75;

CUstream native(Driver::StreamHandle stream) { return static_cast<CUstream>(stream); }
CUevent native_event(Driver::Event event) { return static_cast<CUevent>(event); }
CUdeviceptr native_address(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

bool is_ready(CUresult result) {
  if (result == CUDA_ERROR_NOT_READY) return false;
  check(result, "run queued work");
  return true;
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(api().DeviceGetAttribute(&value, which, device), "describe the GPU");
  return value;
}

Driver::Properties properties_of(CUdevice device, int index) {
  Driver::Properties properties{.gpu_index = index};
  const int architecture = 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                           attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  properties.target = {
      .language = kernel::Target::Language::Cuda,
      .architecture = architecture,
      .multiprocessors = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .shared_bytes = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .tuning = &kernel::tuning_of_gpu(architecture)};
  std::array<char, 256> name{};
  check(api().DeviceGetName(name.data(), name.size() - 1, device), "name the GPU");
  properties.description = fmt::format("{}, sm_{}", name.data(), architecture);
  check(api().DeviceTotalMem(&properties.memory_bytes, device), "measure the GPU's memory");
  return properties;
}

class GpuDriver final : public Driver {
 public:
  GpuDriver(CUdevice device, int index)
      : index_(index),
        properties_(properties_of(device, index)),
        reaches_pageable_memory_(attribute(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0),
        context_(device) {}

  Properties properties() const override { return properties_; }

  void with_context(const std::function<void()>& work) override {
    const Bound cu = bind();
    work();
  }

  std::byte* allocate(std::size_t bytes) override {
    CUdeviceptr address = 0;
    const CUresult result = bind()->MemAlloc(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    check(result, "allocate memory");
    return reinterpret_cast<std::byte*>(address);
  }
  void free(std::byte* address) override { check(bind()->MemFree(native_address(address)), "free memory"); }

  std::byte* allocate_pinned(std::size_t bytes) override {
    void* address = nullptr;
    const CUresult result =
        bind()->MemHostAlloc(&address, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    check(result, "allocate pinned memory");
    return static_cast<std::byte*>(address);
  }
  void free_pinned(std::byte* address) override { check(bind()->MemFreeHost(address), "free pinned memory"); }

  void check_pointer(const void* address) override {
    const Bound cu = bind();
    int owner = -1;
    const CUresult result =
        cu->PointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, native_address(address));
    if (result != CUDA_ERROR_INVALID_VALUE) check(result, "describe a pointer");
    if (result != CUDA_SUCCESS || owner < 0) {
      if (reaches_pageable_memory_) return;
      throw ValueError(
          fmt::format("the pointer {} is not memory that cuda:{} can reach: pass device memory, or copy host "
                      "data into a Vector",
                      address, index_));
    }
    // Another GPU's is mapped here if it is pinned or managed, or if peer access is on.
    CUdeviceptr mapped = 0;
    if (owner == index_ || cu->PointerGetAttribute(&mapped, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                                   native_address(address)) == CUDA_SUCCESS)
      return;
    throw ValueError(
        fmt::format("the pointer {0} is memory of cuda:{1}, which cuda:{2} cannot reach: use it on cuda:{1}, "
                    "or enable peer access",
                    address, owner, index_));
  }
  void check_alive() override { context_.get(api()); }

  StreamHandle create_stream() override {
    CUstream stream = nullptr;
    check(bind()->StreamCreate(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
    return stream;
  }
  void check_stream(StreamHandle stream) override {
    if (native(stream) == CU_STREAM_PER_THREAD) {
      throw ValueError(
          "Stream::wrap: cudaStreamPerThread is a different stream in each thread, "
          "so other threads cannot wait for it; wrap a stream from cudaStreamCreate");
    }
    if (const int owner = gpu_of(native(stream)); owner != index_) {
      throw ValueError(
          fmt::format("Stream::wrap: the stream belongs to cuda:{0}, not to cuda:{1}; pass Device::cuda({0})",
                      owner, index_));
    }
  }
  bool is_capturing(StreamHandle stream) override {
    CUstreamCaptureStatus status{};
    const CUresult result = bind()->StreamIsCapturing(native(stream), &status);
    // The legacy stream is ordered with blocking streams, so it is drawn into their captures.
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
    check(result, "ask whether a stream is being captured");
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }
  void destroy_stream(StreamHandle stream) override {
    check(bind()->StreamDestroy(native(stream)), "destroy a stream");
  }
  bool is_idle(StreamHandle stream) override { return is_ready(bind()->StreamQuery(native(stream))); }
  void synchronize(StreamHandle stream) override {
    check(bind()->StreamSynchronize(native(stream)), "run queued work");
  }
  void synchronize_device() override { check(bind()->CtxSynchronize(), "run queued work"); }

  Event record_event(StreamHandle stream) override {
    const Bound cu = bind();
    CUevent event = nullptr;
    check(cu->EventCreate(&event, CU_EVENT_DISABLE_TIMING), "create an event");
    const CUresult result = cu->EventRecord(event, native(stream));
    if (result != CUDA_SUCCESS) cu->EventDestroy(event);
    check(result, "record an event");
    return event;
  }
  void destroy_event(Event event) override {
    check(bind()->EventDestroy(native_event(event)), "destroy an event");
  }
  bool has_happened(Event event) override { return is_ready(bind()->EventQuery(native_event(event))); }
  void synchronize_event(Event event) override {
    check(bind()->EventSynchronize(native_event(event)), "run queued work");
  }
  void wait_event(StreamHandle stream, Event event) override {
    check(bind()->StreamWaitEvent(native(stream), native_event(event), 0), "order two streams");
  }

  void copy(StreamHandle stream, std::byte* to, const std::byte* from, std::size_t bytes) override {
    check(bind()->MemcpyAsync(native_address(to), native_address(from), bytes, native(stream)),
          "copy memory");
  }
  void zero(StreamHandle stream, std::byte* to, std::size_t bytes) override {
    check(bind()->MemsetD8Async(native_address(to), 0, bytes, native(stream)), "clear memory");
  }

  ExecutablePtr load(const Source& source) override {
    const kernel::Target& target = properties_.target;
    const std::string image = jit::compile_for_cuda(
        source.text, {.architecture = target.architecture.value_or(0), .fast_math = source.fast_math},
        source.name);
    return std::make_shared<const Module>(context_, image, target.shared_bytes);
  }
  void launch(StreamHandle stream, const Executable& kernel, const Launch& launch) override {
    static_cast<const Module&>(kernel).launch(native(stream), launch);
  }
  SortResult sort(StreamHandle stream, SortRequest request,
                  const std::function<MemoryPtr(std::size_t bytes)>& allocate) override {
    const Bound bound = bind();
    const ProfilerRange range("radix sort");
    return radix_sort(std::move(request), allocate, stream);
  }
  void multiply(StreamHandle stream, const ProductRequest& request,
                const std::function<MemoryPtr(std::size_t bytes)>& allocate) override {
    const Bound bound = bind();
    const ProfilerRange range("matmul");
    cublas_.multiply(stream, request, allocate);
  }

 private:
  Bound bind() { return Bound(context_); }

  CUdevice gpu_of(CUstream stream) {
    const Bound cu = bind();
    CUcontext context = nullptr;
    check(cu->StreamGetCtx(stream, &context), "find a stream's context");
    check(cu->CtxPushCurrent(context), "bind a stream's context");
    CUdevice device = 0;
    const CUresult result = cu->CtxGetDevice(&device);
    cu->CtxPopCurrent(&context);
    check(result, "find a stream's GPU");
    return device;
  }

  const int index_;
  const Properties properties_;
  const bool reaches_pageable_memory_;
  PrimaryContext context_;
  Cublas cublas_{load_cublas, properties_.target};
};

}  // namespace

int gpu_count() {
  int count = 0;
  check(api().DeviceGetCount(&count), "count the GPUs");
  if (count == 0)
    throw DeviceError("the NVIDIA driver sees no GPU: check CUDA_VISIBLE_DEVICES, or use Device::cpu()");
  return count;
}

bool gpu_is_absent() { return lacks_driver_or_gpu(); }

std::unique_ptr<Driver> make_driver(int index) {
  CUdevice device = 0;
  check(api().DeviceGet(&device, index), "find the GPU");
  auto driver = std::make_unique<GpuDriver>(device, index);
  const Driver::Properties properties = driver->properties();
  if (properties.target.architecture < oldest_architecture) {
    throw DeviceError(fmt::format("it is too old ({}): fusevec needs sm_{} or newer; use Device::cpu()",
                                  properties.description, oldest_architecture));
  }
  const std::string obstacle = jit::nvrtc_obstacle(properties.target.architecture.value_or(0));
  if (!obstacle.empty()) throw DeviceError(obstacle);
  return driver;
}

}  // namespace fusevec::device::cuda
