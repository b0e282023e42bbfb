// OpenBLAS on its own threads. The loops between its calls run on one, as OpenMP's threads would fight those.

#include <cblas.h>

#include "peers/openmp.hpp"
#include "peers/products.hpp"

namespace bench {
namespace {

class Host {
 public:
  struct Lanes {
    template <class F>
    void each(int width, F f) const {
#pragma omp simd
      for (int j = 0; j < width; ++j) f(j);
    }
    template <class F>
    float sum(int width, F f) const {
      return static_cast<float>(add_up(0, width, f));
    }
    template <class F>
    float largest(int width, F f) const {
      float top = -INFINITY;
#pragma omp simd reduction(max : top)
      for (int j = 0; j < width; ++j) top = std::max(top, f(j));
      return top;
    }
  };

  explicit Host(const Setup&) {}

  void gemm(const Product& p) const {
    for (int k = 0; k < p.batch; ++k) {
      sgemm_(CblasRowMajor, form(p.left.transposed), form(p.right.transposed), p.rows, p.columns, p.depth, 1,
             p.left.start + k * p.left.step, p.left.leading, p.right.start + k * p.right.step,
             p.right.leading, 0, p.result + k * p.result_step, p.result_leading);
    }
  }
  void gemv(bool transposed, int rows, int columns, const float* matrix, const float* vector,
            float* out) const {
    sgemv_(CblasRowMajor, form(transposed), rows, columns, 1, matrix, columns, vector, 1, 0, out, 1);
  }
  template <class F>
  void each(int count, F f) const {
    Lanes{}.each(count, f);
  }
  template <class F>
  void rows(int count, F f) const {
    for (int row = 0; row < count; ++row) f(row, Lanes{});
  }

 private:
  static constexpr const char* library = "libopenblas.so.0";
  static CBLAS_TRANSPOSE form(bool transposed) { return transposed ? CblasTrans : CblasNoTrans; }

  decltype(&cblas_sgemm) sgemm_ = library_function<decltype(cblas_sgemm)>(library, "cblas_sgemm");
  decltype(&cblas_sgemv) sgemv_ = library_function<decltype(cblas_sgemv)>(library, "cblas_sgemv");
};

}  // namespace

Peer openblas_peer() {
  Peer peer = Products<Host>::peer("OpenBLAS");
  peer.spin_seconds = 0.2;
  return peer;
}

}  // namespace bench
