// Stands in for libcuda.so.1, so that the code which calls the real driver is tested without a GPU. It has
// one GPU whose memory is the host's, runs no kernel, and aborts on a call that breaks the driver's rules.
// MOCK_DRIVER picks a variant: old, stub, no_gpu, ancient_gpu, newer_gpu or incomplete.

#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string_view>

namespace {

constexpr int static_shared_bytes = 1024;
constexpr int plain_shared_bytes = 48 * 1024;
constexpr int most_shared_bytes = 227 * 1024;

struct State {
  std::mutex mutex;
  std::map<CUdeviceptr, std::size_t> allocations;
  pid_t process = ::getpid();
};
State* state = nullptr;
thread_local CUcontext current = nullptr;

struct Function {
  int dynamic_shared_bytes = plain_shared_bytes - static_shared_bytes;
};

bool variant(std::string_view name) {
  const char* chosen = std::getenv("MOCK_DRIVER");
  return chosen != nullptr && name == chosen;
}

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "mock driver: %s\n", rule);
  std::abort();
}

/// The end of every call that needs a context.
template <class... Steps>
CUresult bound(const Steps&...) {
  require(current != nullptr, "no context is current");
  require(state->process == ::getpid(), "called after a fork");
  return CUDA_SUCCESS;
}

bool is_allocated(CUdeviceptr address, std::size_t bytes) {
  const std::lock_guard lock(state->mutex);
  auto found = state->allocations.upper_bound(address);
  return found != state->allocations.begin() && (--found, address + bytes <= found->first + found->second);
}

void* host(CUdeviceptr address, std::size_t bytes) {
  require(is_allocated(address, bytes), "an access outside device and pinned memory");
  return reinterpret_cast<void*>(address);
}

CUdeviceptr allocate(std::size_t bytes) {
  require(bytes > 0 && bytes % 256 == 0, "an odd size");
  const auto address = reinterpret_cast<CUdeviceptr>(std::memset(std::aligned_alloc(256, bytes), 0, bytes));
  const std::lock_guard lock(state->mutex);
  state->allocations[address] = bytes;
  return address;
}

CUresult release(CUdeviceptr address) {
  const std::lock_guard lock(state->mutex);
  require(state->allocations.erase(address) == 1, "freeing what is not allocated");
  std::free(reinterpret_cast<void*>(address));
  return bound();
}

template <class Value, class Given>
CUresult answer(Value* result, Given value) {
  *result = static_cast<Value>(value);
  return CUDA_SUCCESS;
}

template <class Handle>
CUresult create(Handle* handle) {
  return bound(*handle = reinterpret_cast<Handle>(new char));
}
CUresult destroy(void* handle) {
  delete static_cast<char*>(handle);
  return bound();
}

CUresult describe_device(int* value, CUdevice_attribute which, CUdevice) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return answer(value, variant("ancient_gpu") ? 3 : variant("newer_gpu") ? 99 : 9);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, 132);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return answer(value, most_shared_bytes);
    default: return answer(value, 0);
  }
}

CUresult load_module(CUmodule* module, const void* image) {
  const char* text = static_cast<const char*>(image);
  require(variant("newer_gpu") ? std::strstr(text, ".entry fusevec_kernel") != nullptr
                               : std::strncmp(text, "\177ELF", 4) == 0,
          "not the kind of image that this GPU takes");
  return bound(*module = reinterpret_cast<CUmodule>(new Function));
}

CUresult launch(Function* function, unsigned x, unsigned y, unsigned z, unsigned, unsigned, unsigned,
                unsigned shared_bytes, CUstream, void** parameters, void**) {
  require(x > 0 && y > 0 && z > 0, "an empty grid");
  require(parameters != nullptr && parameters[0] != nullptr, "no arguments");
  require(static_cast<int>(shared_bytes) <= function->dynamic_shared_bytes,
          "shared memory that was not asked for");
  return bound();
}

template <class Callable>
void* entry(Callable callable) {
  return reinterpret_cast<void*>(+callable);
}

const std::map<std::string_view, void*> entries{
    {"cuInit", entry([](unsigned) {
       state = new State;
       return variant("no_gpu") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
     })},
    {"cuGetErrorName", entry([](CUresult, const char** text) { return answer(text, "MOCK_ERROR"); })},
    {"cuGetErrorString", entry([](CUresult, const char** text) { return answer(text, "mock error"); })},
    {"cuDeviceGetCount", entry([](int* count) { return answer(count, 1); })},
    {"cuDeviceGet", entry([](CUdevice* device, int index) { return answer(device, index); })},
    {"cuDeviceGetName", entry([](char* name, int size, CUdevice) {
       std::snprintf(name, size, "Mock GPU");
       return CUDA_SUCCESS;
     })},
    {"cuDeviceGetAttribute", entry(describe_device)},
    {"cuDeviceTotalMem", entry([](std::size_t* bytes, CUdevice) { return answer(bytes, 1 << 30); })},
    {"cuDevicePrimaryCtxRetain",
     entry([](CUcontext* context, CUdevice) { return answer(context, reinterpret_cast<CUcontext>(state)); })},
    {"cuCtxGetCurrent", entry([](CUcontext* context) {
       require(current == nullptr, "the caller's context was not left as found");
       return answer(context, current);
     })},
    {"cuCtxPushCurrent", entry([](CUcontext context) { return answer(&current, context); })},
    {"cuCtxPopCurrent", entry([](CUcontext*) { return answer(&current, nullptr); })},
    {"cuCtxSynchronize", entry([] { return bound(); })},
    {"cuMemAlloc",
     entry([](CUdeviceptr* address, std::size_t bytes) { return bound(*address = allocate(bytes)); })},
    {"cuMemFree", entry(release)},
    {"cuMemHostAlloc", entry([](void** address, std::size_t bytes, unsigned) {
       return bound(*address = host(allocate(bytes), bytes));
     })},
    {"cuMemFreeHost", entry([](void* address) { return release(reinterpret_cast<CUdeviceptr>(address)); })},
    {"cuPointerGetAttribute", entry([](void*, CUpointer_attribute, CUdeviceptr address) {
       return is_allocated(address, 1) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
     })},
    {"cuStreamCreate", entry([](CUstream* stream, unsigned) { return create(stream); })},
    {"cuStreamDestroy", entry(destroy)},
    {"cuStreamQuery", entry([](CUstream) { return bound(), CUDA_ERROR_NOT_READY; })},
    {"cuStreamSynchronize", entry([](CUstream) { return bound(); })},
    {"cuStreamWaitEvent", entry([](CUstream, CUevent, unsigned) { return bound(); })},
    {"cuEventCreate", entry([](CUevent* event, unsigned) { return create(event); })},
    {"cuEventDestroy", entry(destroy)},
    {"cuEventRecord", entry([](CUevent, CUstream) { return bound(); })},
    {"cuEventQuery", entry([](CUevent) { return bound(); })},
    {"cuEventSynchronize", entry([](CUevent) { return bound(); })},
    {"cuMemcpyAsync", entry([](CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream) {
       return bound(std::memcpy(host(to, bytes), host(from, bytes), bytes));
     })},
    {"cuMemsetD8Async", entry([](CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream) {
       return bound(std::memset(host(to, bytes), value, bytes));
     })},
    {"cuModuleLoadData", entry(load_module)},
    {"cuModuleUnload", entry([](Function* module) { return delete module, bound(); })},
    {"cuModuleGetFunction",
     entry([](Function** function, Function* module, const char*) { return bound(*function = module); })},
    {"cuFuncGetAttribute", entry([](int* value, CUfunction_attribute which, Function* function) {
       const bool fixed = which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
       return bound(*value = fixed ? static_shared_bytes : function->dynamic_shared_bytes);
     })},
    {"cuFuncSetAttribute", entry([](Function* function, CUfunction_attribute, int bytes) {
       require(bytes + static_shared_bytes <= most_shared_bytes, "more shared memory than a block can have");
       return bound(function->dynamic_shared_bytes = bytes);
     })},
    {"cuLaunchKernel", entry(launch)},
};

}  // namespace

CUresult cuDriverGetVersion(int* version) {
  return variant("stub") ? CUDA_ERROR_STUB_LIBRARY : answer(version, variant("old") ? 11040 : CUDA_VERSION);
}

// Like the real one, it succeeds with a null pointer for a function that it lacks.
CUresult cuGetProcAddress(const char* name, void** function, int, cuuint64_t,
                          CUdriverProcAddressQueryResult*) {
  const auto found = entries.find(name);
  const bool lacks = found == entries.end() || (variant("incomplete") && found->first == "cuLaunchKernel");
  return answer(function, lacks ? nullptr : found->second);
}
