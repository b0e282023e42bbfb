#pragma once

#include <atomic>
#include <string>

#include "device/cuda/context.hpp"
#include "device/device.hpp"

namespace fusevec::device::cuda {

/// One kernel, loaded on a GPU.
class Module final : public Kernel {
 public:
  /// `block_shared_bytes` is the most shared memory that a block of this GPU can have.
  Module(PrimaryContext& context, const std::string& image, int block_shared_bytes);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() override;

  void launch(CUstream stream, const Launch& launch) const;

 private:
  int attribute(const Bound& cu, CUfunction_attribute which) const;
  [[noreturn]] void refuse(const Bound& cu, CUresult result, const Launch& launch) const;

  PrimaryContext& context_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  std::uint32_t most_dynamic_bytes_ = 0;
  mutable std::atomic<std::uint32_t> allowed_dynamic_bytes_{0};
};

}  // namespace fusevec::device::cuda
