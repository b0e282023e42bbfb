// cuBLAS, with hand-written kernels between its calls. A row has a warp.

#include <cublas_v2.h>

#include "peers/cuda_support.hpp"
#include "peers/products.hpp"

namespace bench {
namespace with_cublas {

constexpr int threads = 128;

struct Warp {
  template <class F>
  __device__ void each(int width, F f) const {
    for (int j = threadIdx.x % 32; j < width; j += 32) f(j);
  }
  template <class F>
  __device__ float sum(int width, F f) const {
    float total = 0;
    each(width, [&](int j) { total += f(j); });
    for (int distance = 16; distance > 0; distance /= 2) total += __shfl_xor_sync(~0U, total, distance);
    return total;
  }
  template <class F>
  __device__ float largest(int width, F f) const {
    float top = -INFINITY;
    each(width, [&](int j) { top = fmaxf(top, f(j)); });
    for (int distance = 16; distance > 0; distance /= 2)
      top = fmaxf(top, __shfl_xor_sync(~0U, top, distance));
    return top;
  }
};

template <class F>
__global__ void each_element(int count, F f) {
  if (const int i = blockIdx.x * threads + threadIdx.x; i < count) f(i);
}

template <class F>
__global__ void each_row(int count, F f) {
  if (const int row = (blockIdx.x * threads + threadIdx.x) / 32; row < count) f(row, Warp{});
}

#define CUBLAS(name) \
  library_function<decltype(name)>(("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)).c_str(), #name)

class Gpu {
 public:
  using Lanes = Warp;

  explicit Gpu(const Setup& in) : stream_(stream_of(in)) {
    static cublasHandle_t shared = nullptr;
    if (shared == nullptr) require(CUBLAS(cublasCreate_v2)(&shared));
    require(CUBLAS(cublasSetStream_v2)(handle_ = shared, stream_));
  }

  // To cuBLAS a row-major matrix is its transpose.
  void gemm(const Product& p) const {
    require(sgemm_(handle_, form(p.right.transposed), form(p.left.transposed), p.columns, p.rows, p.depth,
                   &one_, p.right.start, p.right.leading, p.right.step, p.left.start, p.left.leading,
                   p.left.step, &zero_, p.result, p.result_leading, p.result_step, p.batch));
  }
  void gemv(bool transposed, int rows, int columns, const float* matrix, const float* vector,
            float* out) const {
    require(
        sgemv_(handle_, form(!transposed), columns, rows, &one_, matrix, columns, vector, 1, &zero_, out, 1));
  }
  template <class F>
  void each(int count, F f) const {
    each_element<<<(count + threads - 1) / threads, threads, 0, stream_>>>(count, f);
  }
  template <class F>
  void rows(int count, F f) const {
    each_row<<<(32 * count + threads - 1) / threads, threads, 0, stream_>>>(count, f);
  }

 private:
  static cublasOperation_t form(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }
  static void require(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
      throw std::runtime_error("cuBLAS has status " + std::to_string(status));
  }

  cudaStream_t stream_;
  cublasHandle_t handle_ = nullptr;
  float one_ = 1, zero_ = 0;
  decltype(&cublasSgemmStridedBatched) sgemm_ = CUBLAS(cublasSgemmStridedBatched);
  decltype(&cublasSgemv_v2) sgemv_ = CUBLAS(cublasSgemv_v2);
};

}  // namespace with_cublas

Peer cublas_peer() { return Products<with_cublas::Gpu>::peer("cuBLAS"); }

}  // namespace bench
