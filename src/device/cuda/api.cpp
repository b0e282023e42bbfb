#include "device/cuda/api.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <string>

#include "fusevec/errors.hpp"
#include "support/fork.hpp"

namespace fusevec::device::cuda {
namespace {

using DriverWatch = support::ForkWatch<Api>;

constexpr const char* fork_advice =
    "CUDA cannot be used in a process that was forked after its parent had started it: fork before the first "
    "use, start the child with exec, or use Device::cpu()";

struct Loaded {
  Api api;
  std::string obstacle;
  bool absent = false;
};

std::string describe(const Api& api, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  api.GetErrorName(result, &name);
  api.GetErrorString(result, &text);
  if (name == nullptr || text == nullptr) return fmt::format("error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

template <class Function>
bool resolve(PFN_cuGetProcAddress_v12000 find, const char* name, int version, Function& function) {
  void* address = nullptr;
  CUdriverProcAddressQueryResult status{};
  if (find(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, &status) != CUDA_SUCCESS) return false;
  function = reinterpret_cast<Function>(address);
  return address != nullptr;
}

// Gives what stands in the way, or nothing.
std::string load(Api& api, bool& absent) {
  void* library = ::dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    // Once the file has been found, the loader names its whole path, or the dependency that is at fault.
    const std::string_view reason = ::dlerror();
    absent = reason.starts_with("libcuda.so.1:");
    return fmt::format("no NVIDIA driver {} ({}): install one, or use Device::cpu()",
                       absent ? "was found" : "could be loaded", reason);
  }

  const auto get_version =
      reinterpret_cast<PFN_cuDriverGetVersion_v2020>(::dlsym(library, "cuDriverGetVersion"));
  int version = 0;
  if (get_version == nullptr || get_version(&version) == CUDA_ERROR_STUB_LIBRARY) {
    absent = true;
    return "libcuda.so.1 is a stub and no NVIDIA driver: "
           "take the CUDA Toolkit's stubs folder off LD_LIBRARY_PATH";
  }
  const auto find = reinterpret_cast<PFN_cuGetProcAddress_v12000>(::dlsym(library, "cuGetProcAddress_v2"));
  if (version / 1000 < CUDA_VERSION / 1000 || find == nullptr) {
    return fmt::format(
        "the NVIDIA driver is too old: it supports CUDA {}.{}, and this build of fusevec needs {}.0; "
        "update the driver, or build with an older CUDA Toolkit",
        version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
  }

  const auto lacking = [](const char* name) {
    return fmt::format("the NVIDIA driver lacks {}: update it", name);
  };
#define FUSEVEC_RESOLVE(name, version) \
  if (!resolve(find, "cu" #name, version, api.name)) return lacking("cu" #name);
  FUSEVEC_DRIVER_FUNCTIONS(FUSEVEC_RESOLVE)
#undef FUSEVEC_RESOLVE

  const CUresult result = api.Init(0);
  if (result == CUDA_SUCCESS) {
    DriverWatch::begin();
    return "";
  }
  if (result == CUDA_ERROR_NO_DEVICE) {
    absent = true;
    return "the NVIDIA driver sees no GPU: check CUDA_VISIBLE_DEVICES, or use Device::cpu()";
  }
  // This is also the answer if another library had started CUDA before a fork.
  return fmt::format("the NVIDIA driver did not start: {}. {}", describe(api, result),
                     result == CUDA_ERROR_NOT_INITIALIZED ? fork_advice : "Check it with nvidia-smi");
}

const Loaded& loaded() {
  static const Loaded* const instance = [] {
    auto* result = new Loaded;
    result->obstacle = load(result->api, result->absent);
    return result;
  }();
  return *instance;
}

}  // namespace

const Api& api() {
  if (!loaded().obstacle.empty()) throw DeviceError(loaded().obstacle);
  if (DriverWatch::forked()) throw DeviceError(fork_advice);
  return loaded().api;
}

bool lacks_driver_or_gpu() { return loaded().absent; }

void fail(CUresult result, const char* action) {
  const std::string message = fmt::format("CUDA failed to {}: {}", action, describe(api(), result));
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY: throw OutOfMemory(message + "; free some of the GPU's memory");
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_LAUNCH_FAILED:
      throw DeviceError(
          message +
          ". An earlier kernel crashed, and this process cannot use the GPU again; look for a bad "
          "pointer with FUSEVEC_DEVICE=simulator or compute-sanitizer");
    default: throw DeviceError(message);
  }
}

}  // namespace fusevec::device::cuda
