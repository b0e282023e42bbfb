#pragma once

// host_cub.cpp takes the place of device/cuda/cub_sort.cu, whose CUDA runtime cannot start on a mock driver.

#include <vector>

#include "device/cuda/cub_sort.hpp"

namespace fusevec::test {

/// What the latest sort asked of CUB.
struct CubCalls {
  device::cuda::CubSort sort{};
  std::vector<std::int64_t> probe_strides;
  int copies = 0;
};
extern CubCalls cub_calls;

}  // namespace fusevec::test
