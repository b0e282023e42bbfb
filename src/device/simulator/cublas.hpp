#pragma once

#include "device/cuda/cublas.hpp"

namespace fusevec::device::simulator {

/// What the stand-in for cuBLAS needs of the simulated device.
struct CublasDevice {
  std::function<void(Driver::StreamHandle stream, std::function<void()> work)> submit;
  /// Throws unless the device may touch those bytes now.
  std::function<void(const char* verb, const std::byte* address, std::size_t bytes)> require_valid;
  int architecture = 0;
};

/// Functions that refuse what cuBLAS's manual forbids, and otherwise multiply on the host, in stream order.
/// This thread's next handle belongs to `device`, as a real one would to the current context.
cuda::CublasApi stand_in_for_cublas(const CublasDevice& device);

}  // namespace fusevec::device::simulator
