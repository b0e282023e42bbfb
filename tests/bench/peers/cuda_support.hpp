#pragma once

#include <cuda_runtime.h>

#include <stdexcept>

#include "peers/peer.hpp"

namespace bench {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline cudaStream_t stream_of(const Setup& setup) { return static_cast<cudaStream_t>(setup.stream); }

void launch_empty_kernel(cudaStream_t stream);

}  // namespace bench
