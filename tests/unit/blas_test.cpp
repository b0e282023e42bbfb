// The two ways to a BLAS: CBLAS on the CPU's threads, and cuBLAS with its stand-in.

#include <dlfcn.h>
#include <gmock/gmock.h>

#include "device/simulator/cublas.hpp"
#include "fusevec/fusevec.hpp"

#ifdef FUSEVEC_HAS_CUBLAS_HEADER
#include <cublas_v2.h>
#endif

namespace {

namespace fv = fusevec;
using Api = fv::device::cuda::CublasApi;

float corner_of_product() {
  const fv::Vector<float> ones(std::vector<float>(90'000, 1), {300, 300}, fv::Device::cpu());
  return fv::matmul(ones, ones).to_host().back();
}

TEST(Blas, OpenBlasHasItsOwnThreadsBack) {
  EXPECT_EQ(corner_of_product(), 300);
  void* library = ::dlopen("libopenblas.so.0", RTLD_NOW | RTLD_NOLOAD);
  ASSERT_NE(library, nullptr);
  reinterpret_cast<void (*)(int)>(::dlsym(library, "openblas_set_num_threads"))(2);
  EXPECT_EQ(corner_of_product(), 300);
  EXPECT_EQ(reinterpret_cast<int (*)()>(::dlsym(library, "openblas_get_num_threads"))(), 2);
}

TEST(Blas, AMissingOneNamesItsPackageAndLosesNothing) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto without = [] {
    ::setenv("FUSEVEC_BLAS", "libabsent.so", 1);
    fv::Vector<float> a(std::vector<float>(400, 1), {20, 20}, fv::Device::cpu());
    try {
      a = fv::matmul(a, a);
    } catch (const fv::DeviceError& error) {
      std::cerr << error.what();
    }
    std::_Exit(a.to_host().back() == 1 ? 0 : 1);
  };
  EXPECT_EXIT(without(), testing::ExitedWithCode(0), "libabsent.so.*libopenblas0");
}

TEST(Blas, TheStandInRefusesWhatTheManualForbids) {
  const fv::device::simulator::CublasDevice device{[](void*, const std::function<void()>& work) { work(); },
                                                   [](const char*, const std::byte*, std::size_t) {}, 75};
  const Api api = fv::device::simulator::stand_in_for_cublas(device);
  static Api::Handle handle = nullptr;
  alignas(256) std::array<std::byte, 256> workspace;
  api.create(&handle);
  api.set_math_mode(handle, Api::disallow_reduced_precision_reduction);
  const std::array<float, 6> a{1, 2, 3, 4, 5, 6};
  std::array<float, 4> c{};
  const float one = 1, zero = 0;
  const auto gemm = [&](int lda, int ldb, int ldc, Api::Data type = Api::R32F) {
    return api.gemm(handle, Api::AsStored, Api::Transposed, 2, 2, 3, &one, a.data(), type, lda, 0, a.data(),
                    type, ldb, 0, &zero, c.data(), Api::R32F, ldc, 0, 1, Api::Compute32F,
                    Api::default_algorithm);
  };
  EXPECT_EQ(gemm(2, 2, 2), Api::InvalidValue) << "it has no workspace";
  EXPECT_EQ(api.set_workspace(handle, &workspace[16], 16), Api::InvalidValue);
  api.set_workspace(handle, workspace.data(), workspace.size());
  EXPECT_EQ(gemm(2, 2, 2), Api::Success);
  EXPECT_THAT(c, testing::ElementsAre(35, 44, 44, 56));
  for (const Api::Status status : {gemm(1, 2, 2), gemm(2, 1, 2), gemm(2, 2, 1)})
    EXPECT_EQ(status, Api::InvalidValue);
  EXPECT_EQ(gemm(2, 2, 2, Api::R16BF), Api::NotSupported);
  EXPECT_EQ(gemm(2, 2, 2, Api::R64F), Api::NotSupported);
}

#ifdef FUSEVEC_HAS_CUBLAS_HEADER
TEST(Blas, TheDeclarationsAreThoseOfCublas) {
  const auto numbers = [](auto... each) { return std::vector<int>{static_cast<int>(each)...}; };
  EXPECT_EQ(numbers(Api::Success, Api::AllocationFailed, Api::InvalidValue, Api::NotSupported, Api::AsStored,
                    Api::Transposed, Api::R32F, Api::R64F, Api::R16F, Api::C32F, Api::C64F, Api::R16BF,
                    Api::Compute32F, Api::Compute64F, Api::Compute32FFastTf32, Api::default_algorithm,
                    Api::disallow_reduced_precision_reduction),
            numbers(CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_INVALID_VALUE,
                    CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_OP_N, CUBLAS_OP_T, CUDA_R_32F, CUDA_R_64F, CUDA_R_16F,
                    CUDA_C_32F, CUDA_C_64F, CUDA_R_16BF, CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F,
                    CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT,
                    CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  EXPECT_STREQ(fv::device::cuda::load_cublas().status_text(Api::NotSupported),
               "the requested functionality is not supported");
}
#endif

}  // namespace
