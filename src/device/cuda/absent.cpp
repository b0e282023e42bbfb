// Takes the place of this folder's other sources in a build without the CUDA Toolkit.

#include "device/cuda/driver.hpp"
#include "fusevec/errors.hpp"
#include "jit/nvrtc.hpp"

namespace fusevec::device::cuda {

int gpu_count() { throw DeviceError(jit::nvrtc_obstacle(0)); }

bool gpu_is_absent() { return true; }

std::unique_ptr<Driver> make_driver(int /*index*/) { throw DeviceError(jit::nvrtc_obstacle(0)); }

}  // namespace fusevec::device::cuda
