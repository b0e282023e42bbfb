#include <dlfcn.h>
#include <fmt/core.h>

#include "device/cuda/cublas.hpp"
#include "fusevec/errors.hpp"
#include "jit/toolkit.hpp"

namespace fusevec::device::cuda {

CublasApi load_cublas() {
  const std::string file = jit::toolkit_file("cublas");
  void* library = jit::open_from_toolkit(file);
  const auto resolve = [&]<class Function>(Function*& function, const char* name) {
    if (library != nullptr) function = reinterpret_cast<Function*>(::dlsym(library, name));
    if (function != nullptr) return;
    throw DeviceError(
        fmt::format("matmul: cuBLAS ({}) was not found: install the CUDA Toolkit's libcublas package, or add "
                    "the folder that holds it to LD_LIBRARY_PATH",
                    file));
  };
  CublasApi api;
  resolve(api.create, "cublasCreate_v2");
  resolve(api.set_math_mode, "cublasSetMathMode");
  resolve(api.set_stream, "cublasSetStream_v2");
  resolve(api.set_workspace, "cublasSetWorkspace_v2");
  resolve(api.gemm, "cublasGemmStridedBatchedEx");
  resolve(api.status_text, "cublasGetStatusString");
  return api;
}

}  // namespace fusevec::device::cuda
