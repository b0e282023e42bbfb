#pragma once

#include <atomic>
#include <string>

#include "device/cuda/context.hpp"
#include "device/work.hpp"

namespace fusevec::device::cuda {

/// One kernel, loaded on a GPU.
class Module final : public Executable {
 public:
  /// `block_shared_bytes` is the most shared memory that a block of this GPU can have.
  Module(PrimaryContext& context, const std::string& image, int block_shared_bytes);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() override;

  int resident_blocks(int threads, int shared_bytes) const override;
  void launch(CUstream stream, const Launch& launch) const;

 private:
  /// The driver's last answer, with its question.
  struct alignas(8) Residency {
    std::int32_t shared_bytes;
    std::int16_t threads, blocks;
  };

  int attribute(const Bound& cu, CUfunction_attribute which) const;
  void allow_shared(const Bound& cu, std::uint32_t bytes) const;
  [[noreturn]] void refuse(const Bound& cu, CUresult result, const Launch& launch) const;

  PrimaryContext& context_;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  std::uint32_t most_dynamic_bytes_ = 0;
  mutable std::atomic<std::uint32_t> allowed_dynamic_bytes_{0};
  mutable std::atomic<Residency> residency_{};
};

}  // namespace fusevec::device::cuda
