#pragma once

// Matrix products through cuBLAS. Its few declarations are repeated here, so that the simulator can stand in
// for it on a machine without the Toolkit.

#include "device/driver.hpp"
#include "support/fork.hpp"

namespace fusevec::device::cuda {

struct CublasApi {
  using Handle = void*;
  enum Status : int { Success = 0, AllocationFailed = 3, InvalidValue = 7, NotSupported = 15 };
  enum Form : int { AsStored = 0, Transposed = 1 };
  enum Data : int { R32F = 0, R64F = 1, R16F = 2, C32F = 4, C64F = 5, R16BF = 14 };
  enum Compute : int { Compute32F = 68, Compute64F = 70, Compute32FFastTf32 = 77 };
  static constexpr int default_algorithm = -1, disallow_reduced_precision_reduction = 16;

  Status (*create)(Handle* handle) = nullptr;
  Status (*set_math_mode)(Handle handle, int mode) = nullptr;
  Status (*set_stream)(Handle handle, Driver::StreamHandle stream) = nullptr;
  Status (*set_workspace)(Handle handle, void* memory, std::size_t bytes) = nullptr;
  /// cublasGemmStridedBatchedEx: C = alpha op(A) op(B) + beta C, all column-major, with C of m by n.
  Status (*gemm)(Handle handle, Form a_form, Form b_form, int m, int n, int k, const void* alpha,
                 const void* a, Data a_type, int lda, long long a_step, const void* b, Data b_type, int ldb,
                 long long b_step, const void* beta, void* c, Data c_type, int ldc, long long c_step,
                 int batch, Compute compute, int algorithm) = nullptr;
  const char* (*status_text)(Status status) = nullptr;
};

/// Opens the real library. Throws a DeviceError if it is missing. Only a build with the Toolkit has this.
CublasApi load_cublas();

/// One GPU's use of cuBLAS. The caller has its context bound.
class Cublas {
 public:
  /// `load` is called at the first product.
  Cublas(std::function<CublasApi()> load, const kernel::Target& target);

  void multiply(Driver::StreamHandle stream, const ProductRequest& request,
                const std::function<MemoryPtr(std::size_t bytes)>& allocate);

 private:
  void start();
  void check(CublasApi::Status status, const char* action) const;

  const std::function<CublasApi()> load_;
  const std::size_t workspace_bytes_;
  support::Mutex mutex_;
  CublasApi api_;
  CublasApi::Handle handle_ = nullptr;
};

}  // namespace fusevec::device::cuda
