#include <string>

#include "peers/cuda_support.hpp"
#include "platform.hpp"

namespace bench {

Platform open_platform() {
  constexpr std::string_view prefix = "cuda:";
  fusevec::Device device = fusevec::default_device();
  if (!device.name().starts_with(prefix)) device = fusevec::Device::cuda();
  check(cudaSetDevice(std::stoi(device.name().substr(prefix.size()))));

  // These last until the process ends.
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr, stop = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));

  const auto copy = [=](void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
  };
  return {.stream = fusevec::Stream::wrap(device, stream),
          .peers = {cub_peer(), with_matrices(with_cuda_keys(cuda_peer()), cuda_matrix), thrust_peer(),
                    cublas_peer()},
          .default_log2_n = 27,
          .growth_first_log2_n = 24,
          .growth_last_log2_n = 30,
          .allocate =
              [](std::size_t bytes) {
                void* memory = nullptr;
                check(cudaMalloc(&memory, bytes));
                return std::shared_ptr<void>(memory, cudaFree);
              },
          .copy = copy,
          .download =
              [=](void* to, const void* from, std::size_t bytes) {
                copy(to, from, bytes);
                check(cudaStreamSynchronize(stream));
              },
          .seconds =
              [=](const Work& work) {
                check(cudaEventRecord(start, stream));
                work();
                check(cudaEventRecord(stop, stream));
                check(cudaEventSynchronize(stop));
                float milliseconds = 0;
                check(cudaEventElapsedTime(&milliseconds, start, stop));
                return milliseconds / 1e3;
              },
          .empty_launch = [=] { launch_empty_kernel(stream); }};
}

}  // namespace bench
