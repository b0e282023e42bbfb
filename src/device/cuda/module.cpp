#include "device/cuda/module.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/cuda/profiler_range.hpp"
#include "device/timeline.hpp"
#include "fusevec/errors.hpp"

namespace fusevec::device::cuda {

Module::Module(PrimaryContext& context, const std::string& image, int block_shared_bytes)
    : context_(context) {
  const Bound cu(context_);
  check(cu->ModuleLoadData(&module_, image.c_str()), "load a kernel");
  try {
    check(cu->ModuleGetFunction(&function_, module_, "fusevec_kernel"), "find a kernel's entry point");
    // Both limits are what the kernel's static shared memory leaves.
    most_dynamic_bytes_ = block_shared_bytes - attribute(cu, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    allowed_dynamic_bytes_ = attribute(cu, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  } catch (...) {
    cu->ModuleUnload(module_);
    throw;
  }
}

// Kernels are dropped rarely, so waiting for the whole context costs less than tracking each launch would.
Module::~Module() {
  ignore_failure([&] {
    const Bound cu(context_);
    if (cu->CtxSynchronize() == CUDA_SUCCESS) cu->ModuleUnload(module_);
  });
}

int Module::attribute(const Bound& cu, CUfunction_attribute which) const {
  int value = 0;
  check(cu->FuncGetAttribute(&value, which, function_), "describe a kernel");
  return value;
}

void Module::allow_shared(const Bound& cu, std::uint32_t bytes) const {
  if (bytes <= allowed_dynamic_bytes_.load(std::memory_order_acquire)) return;
  // Always to the same value, so that threads cannot lower it for each other.
  check(cu->FuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                             static_cast<int>(most_dynamic_bytes_)),
        "allow a kernel more shared memory");
  allowed_dynamic_bytes_ = most_dynamic_bytes_;
}

int Module::resident_blocks(int threads, int shared_bytes) const {
  const Residency known = residency_.load(std::memory_order_relaxed);
  if (known.threads == threads && known.shared_bytes == shared_bytes) return known.blocks;
  const Bound cu(context_);
  allow_shared(cu, shared_bytes);
  int blocks = 0;
  check(cu->OccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_, threads, shared_bytes),
        "find a kernel's occupancy");
  blocks = std::max(blocks, 1);  // where none fits, the launch says why
  residency_.store({shared_bytes, static_cast<std::int16_t>(threads), static_cast<std::int16_t>(blocks)},
                   std::memory_order_relaxed);
  return blocks;
}

void Module::launch(CUstream stream, const Launch& launch) const {
  const Bound cu(context_);
  allow_shared(cu, launch.shared_bytes);
  void* parameter = const_cast<std::byte*>(launch.arguments.data());
  const ProfilerRange range(launch.name);
  const CUresult result =
      cu->LaunchKernel(function_, launch.grid[0], launch.grid[1], launch.grid[2], launch.block[0],
                       launch.block[1], launch.block[2], launch.shared_bytes, stream, &parameter, nullptr);
  if (result != CUDA_SUCCESS) refuse(cu, result, launch);
}

// Two limits depend on the compiled kernel, so only a launch can find them broken.
void Module::refuse(const Bound& cu, CUresult result, const Launch& launch) const {
  if (launch.shared_bytes > most_dynamic_bytes_) {
    throw ValueError(fmt::format(
        "{} asks for {} bytes of dynamic shared memory, and its static shared memory leaves {}: ask for less",
        launch.name, launch.shared_bytes, most_dynamic_bytes_));
  }
  if (result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
    throw ValueError(fmt::format(
        "{} is launched with {} threads in a block, and its registers allow {}: use smaller blocks",
        launch.name, launch.block[0] * launch.block[1] * launch.block[2],
        attribute(cu, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)));
  }
  fail(result, fmt::format("launch {}", launch.name).c_str());
}

}  // namespace fusevec::device::cuda
