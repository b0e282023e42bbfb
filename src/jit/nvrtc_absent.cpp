// Takes the place of nvrtc.cpp in a build without the CUDA Toolkit.

#include "fusevec/errors.hpp"
#include "jit/nvrtc.hpp"

namespace fusevec::jit {

std::string nvrtc_obstacle(int /*architecture*/) {
  return "fusevec was built without CUDA: install the CUDA Toolkit and configure with -DFUSEVEC_CUDA=ON";
}

std::string compile_for_cuda(std::string_view /*text*/, const CudaOptions& options,
                             std::string_view /*name*/) {
  throw CompileError(nvrtc_obstacle(options.architecture));
}

}  // namespace fusevec::jit
