// Stands in for libcuda.so.1, so that the code which calls the real driver is tested without a GPU. Its
// memory is the host's, it runs no kernel, and it aborts on a call that breaks the driver's rules.
// MOCK_DRIVER picks a variant: old, stub, no_gpu, broken, incomplete, two_gpus, sm_70 or newer_gpu.

#include "mock_driver.hpp"

#include <cuda.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>

mock::Counts mock::counts;
std::atomic<int> mock::registers{32};

namespace {

using mock::counts;

constexpr int static_shared_bytes = 1024;
constexpr int plain_shared_bytes = 48 * 1024;
constexpr int most_shared_bytes = 227 * 1024;

struct Context {
  int gpu;
  unsigned long long id;  // zero while it is destroyed
};

enum class Kind : unsigned char { Device, Pinned, Managed };

struct Allocation {
  std::size_t bytes;
  int gpu;
  Kind kind;
};

struct State {
  std::mutex mutex;
  std::map<CUdeviceptr, Allocation> allocations;
  std::array<Context, 2> primary{{{0, 1}, {1, 2}}};
  Context callers{0, 3};
  bool peer_access = false;
  pid_t process = ::getpid();
};

State& state() {
  static auto* const instance = new State;
  return *instance;
}

thread_local std::array<Context*, 8> stack{};
thread_local std::size_t depth = 0;

Context* current() { return stack[depth]; }

/// A stream, an event or a module.
struct Handle {
  Context* context = current();
  unsigned long long context_id = context->id;
  bool capturing = false;
  int registers = mock::registers;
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
  require(current() != nullptr && current() != &state().callers, "no primary context is current");
  require(current()->id != 0, "the context has been destroyed");
  require(state().process == ::getpid(), "called after a fork");
  return CUDA_SUCCESS;
}

Handle& own(Handle* handle) {
  require(handle->context == current(), "a handle of another context");
  require(handle->context_id == current()->id, "a handle from before a reset");
  return *handle;
}

/// The same for a call that takes a stream.
template <class... Steps>
CUresult on(Handle* stream, const Steps&...) {
  require(stream == nullptr || !own(stream).capturing, "a stream that is being captured");
  return bound();
}

std::optional<Allocation> find(CUdeviceptr address, std::size_t bytes) {
  const std::lock_guard lock(state().mutex);
  auto found = state().allocations.upper_bound(address);
  if (found == state().allocations.begin()) return std::nullopt;
  --found;
  return address + bytes <= found->first + found->second.bytes ? std::optional(found->second) : std::nullopt;
}

void* host(CUdeviceptr address, std::size_t bytes) {
  require(find(address, bytes).has_value(), "an access outside device and pinned memory");
  return reinterpret_cast<void*>(address);
}

CUdeviceptr allocate(Allocation allocation) {
  require(allocation.bytes > 0 && allocation.bytes % 256 == 0, "an odd size");
  void* address =
      ::mmap(nullptr, allocation.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ::madvise(address, allocation.bytes, MADV_DONTFORK);  // as with the real driver, a child has none of it
  const std::lock_guard lock(state().mutex);
  state().allocations[reinterpret_cast<CUdeviceptr>(address)] = allocation;
  return reinterpret_cast<CUdeviceptr>(address);
}

CUresult release(CUdeviceptr address) {
  const std::lock_guard lock(state().mutex);
  const auto entry = state().allocations.extract(address);
  require(!entry.empty(), "freeing what is not allocated");
  ::munmap(reinterpret_cast<void*>(address), entry.mapped().bytes);
  return bound();
}

template <class Value, class Given>
CUresult answer(Value* result, Given value) {
  *result = static_cast<Value>(value);
  return CUDA_SUCCESS;
}

CUresult create(Handle** handle) { return bound(), answer(handle, new Handle); }
CUresult destroy(Handle* handle) { return delete &own(handle), bound(); }
CUresult push(Context* context) { return answer(&stack.at(++depth), context); }

CUresult pop(Context** context) {
  require(depth > 0, "popping a context that was not pushed");
  return answer(context, stack[depth--]);
}

CUresult describe_device(int* value, CUdevice_attribute which, CUdevice) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return answer(value, variant("sm_70") ? 7 : variant("newer_gpu") ? 99 : 9);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, mock::multiprocessors);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return answer(value, most_shared_bytes);
    default: return answer(value, 0);
  }
}

CUresult describe_pointer(void* value, CUpointer_attribute which, CUdeviceptr address) {
  const std::optional<Allocation> found = find(address, 1);
  if (!found) return CUDA_ERROR_INVALID_VALUE;
  if (which == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) return answer(static_cast<int*>(value), found->gpu);
  require(which == CU_POINTER_ATTRIBUTE_DEVICE_POINTER, "an attribute that the mock lacks");
  bound();
  const bool reached = found->kind != Kind::Device || found->gpu == current()->gpu || state().peer_access;
  return reached ? answer(static_cast<CUdeviceptr*>(value), address) : CUDA_ERROR_INVALID_VALUE;
}

CUresult copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, Handle* stream) {
  const auto gpu_of = [](CUdeviceptr address) {
    const std::optional<Allocation> found = find(address, 0);
    return found && found->kind == Kind::Device ? found->gpu : -1;
  };
  ++counts.copies;
  if (gpu_of(to) + gpu_of(from) == 1) ++counts.copies_between_gpus;
  return on(stream, std::memcpy(host(to, bytes), host(from, bytes), bytes));
}

CUresult load_module(Handle** module, const void* image) {
  const char* text = static_cast<const char*>(image);
  require(variant("newer_gpu") ? std::strstr(text, ".entry fusevec_kernel") != nullptr
                               : std::strncmp(text, "\177ELF", 4) == 0,
          "not the kind of image that this GPU takes");
  return create(module);
}

CUresult occupancy(int* blocks, Handle* function, int threads, std::size_t dynamic_bytes) {
  const int bytes = static_cast<int>(dynamic_bytes);
  *blocks = std::min({2048 / threads, 65536 / (own(function).registers * threads),
                      most_shared_bytes / (static_shared_bytes + bytes)});
  if (bytes > function->dynamic_shared_bytes) *blocks = 0;
  return bound(++counts.occupancy_queries);
}

CUresult launch(Handle* function, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned, unsigned,
                unsigned shared_bytes, Handle* stream, void** parameters, void**) {
  require(x > 0 && y > 0 && z > 0, "an empty grid");
  require(parameters != nullptr && parameters[0] != nullptr, "no arguments");
  require(static_cast<int>(shared_bytes) <= own(function).dynamic_shared_bytes,
          "shared memory that was not asked for");
  return on(stream, ++counts.launches, counts.last_blocks = x, counts.last_threads = threads);
}

template <class Callable>
void* entry(Callable callable) {
  return reinterpret_cast<void*>(+callable);
}

const std::map<std::string_view, void*> entries{
    {"cuInit", entry([](unsigned) {
       state();
       return variant("no_gpu")   ? CUDA_ERROR_NO_DEVICE
              : variant("broken") ? CUDA_ERROR_UNKNOWN
                                  : CUDA_SUCCESS;
     })},
    {"cuGetErrorName", entry([](CUresult, const char** text) { return answer(text, "MOCK_ERROR"); })},
    {"cuGetErrorString", entry([](CUresult, const char** text) { return answer(text, "mock error"); })},
    {"cuDeviceGetCount", entry([](int* count) { return answer(count, variant("two_gpus") ? 2 : 1); })},
    {"cuDeviceGet", entry([](CUdevice* device, int index) { return answer(device, index); })},
    {"cuDeviceGetName", entry([](char* name, int size, CUdevice) {
       std::snprintf(name, size, "Mock GPU");
       return CUDA_SUCCESS;
     })},
    {"cuDeviceGetAttribute", entry(describe_device)},
    {"cuDeviceTotalMem", entry([](std::size_t* bytes, CUdevice) { return answer(bytes, 1 << 30); })},
    {"cuDevicePrimaryCtxRetain",
     entry([](Context** context, CUdevice gpu) { return answer(context, &state().primary.at(gpu)); })},
    {"cuCtxGetCurrent", entry([](Context** context) { return answer(context, current()); })},
    {"cuCtxGetDevice", entry([](CUdevice* gpu) { return answer(gpu, current()->gpu); })},
    {"cuCtxGetId", entry([](Context* context, unsigned long long* id) {
       return context->id == 0 ? CUDA_ERROR_CONTEXT_IS_DESTROYED : answer(id, context->id);
     })},
    {"cuCtxPushCurrent", entry(push)},
    {"cuCtxPopCurrent", entry(pop)},
    {"cuCtxSynchronize", entry([] { return bound(++counts.context_waits); })},
    {"cuMemAlloc", entry([](CUdeviceptr* address, std::size_t bytes) {
       return bound(++counts.allocations), answer(address, allocate({bytes, current()->gpu, Kind::Device}));
     })},
    {"cuMemFree", entry(release)},
    {"cuMemHostAlloc", entry([](void** address, std::size_t bytes, unsigned) {
       return bound(), answer(address, host(allocate({bytes, current()->gpu, Kind::Pinned}), bytes));
     })},
    {"cuMemFreeHost", entry([](void* address) { return release(reinterpret_cast<CUdeviceptr>(address)); })},
    {"cuPointerGetAttribute", entry(describe_pointer)},
    {"cuStreamCreate", entry([](Handle** stream, unsigned) { return create(stream); })},
    {"cuStreamDestroy", entry(destroy)},
    {"cuStreamGetCtx", entry([](Handle* stream, Context** context) {
       return answer(context, stream ? stream->context : current());
     })},
    {"cuStreamIsCapturing", entry([](Handle* stream, CUstreamCaptureStatus* status) {
       const bool capturing = stream != nullptr && own(stream).capturing;
       return bound(*status = capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
     })},
    {"cuStreamQuery", entry([](Handle* stream) { return on(stream), CUDA_ERROR_NOT_READY; })},
    {"cuStreamSynchronize", entry([](Handle* stream) { return on(stream); })},
    {"cuStreamWaitEvent", entry([](Handle* stream, Handle*, unsigned) { return on(stream); })},
    {"cuEventCreate", entry([](Handle** event, unsigned) { return create(event); })},
    {"cuEventDestroy", entry(destroy)},
    {"cuEventRecord", entry([](Handle* event, Handle* stream) { return on(stream, own(event)); })},
    {"cuEventQuery", entry([](Handle* event) { return bound(own(event)); })},
    {"cuEventSynchronize", entry([](Handle* event) { return bound(own(event)); })},
    {"cuMemcpyAsync", entry(copy)},
    {"cuMemsetD8Async", entry([](CUdeviceptr to, unsigned char value, std::size_t bytes, Handle* stream) {
       return on(stream, std::memset(host(to, bytes), value, bytes));
     })},
    {"cuModuleLoadData", entry(load_module)},
    {"cuModuleUnload", entry(destroy)},
    {"cuModuleGetFunction",
     entry([](Handle** function, Handle* module, const char*) { return bound(*function = &own(module)); })},
    {"cuFuncGetAttribute", entry([](int* value, CUfunction_attribute which, Handle* function) {
       const bool fixed = which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES;
       return bound(*value = fixed ? static_shared_bytes : own(function).dynamic_shared_bytes);
     })},
    {"cuFuncSetAttribute", entry([](Handle* function, CUfunction_attribute, int bytes) {
       require(bytes + static_shared_bytes <= most_shared_bytes, "more shared memory than a block can have");
       return bound(own(function).dynamic_shared_bytes = bytes);
     })},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessor", entry(occupancy)},
    {"cuLaunchKernel", entry(launch)},
};

}  // namespace

void* mock::current_context() { return current(); }
void* mock::push_new_context() { return push(&state().callers), current(); }

void mock::pop_context() {
  Context* popped = nullptr;
  pop(&popped);
}

void mock::reset(int gpu, bool used_again) {
  const std::lock_guard lock(state().mutex);
  Context& context = state().primary.at(gpu);
  context.id = used_again ? context.id + 100 : 0;
  std::erase_if(state().allocations, [&](const auto& entry) {
    if (entry.second.gpu == gpu)
      ::mprotect(reinterpret_cast<void*>(entry.first), entry.second.bytes, PROT_NONE);
    return entry.second.gpu == gpu;
  });
}

void* mock::allocate(int gpu, std::size_t bytes, bool managed) {
  return host(::allocate({bytes, gpu, managed ? Kind::Managed : Kind::Device}), bytes);
}

void mock::set_peer_access(bool enabled) { state().peer_access = enabled; }
void* mock::create_stream(int gpu) {
  static auto* const kept = new std::deque<Handle>;  // as the application's, which outlive all use
  return &kept->emplace_back(Handle{&state().primary.at(gpu)});
}
void mock::set_capturing(void* stream, bool capturing) {
  static_cast<Handle*>(stream)->capturing = capturing;
}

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
