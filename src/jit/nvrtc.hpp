#pragma once

// NVRTC needs no driver and no GPU. It is loaded at first use.

#include <string>
#include <string_view>

namespace fusevec::jit {

struct CudaOptions {
  int architecture = 90;  ///< 90 for sm_90.
  bool fast_math = false;
  bool check_only = false;  ///< Stops at unoptimised PTX, which is quick.
};

/// Why NVRTC cannot compile for `architecture` here; empty if it can.
std::string nvrtc_obstacle(int architecture);

/// A cubin, from the disk cache or NVRTC; PTX with `check_only`, or for a GPU that is newer than NVRTC.
/// `name` is for the log. Throws CompileError.
std::string compile_for_cuda(std::string_view text, const CudaOptions& options, std::string_view name);

}  // namespace fusevec::jit
