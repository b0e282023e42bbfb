// Shares memory and a stream with the CUDA runtime and Thrust, with no copy. The stream orders all work.

#include <cuda_runtime.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include "example.hpp"

namespace {

using Number = long long;

void succeed(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

__global__ void add_one(Number* numbers, int n) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) numbers[i] += 1;
}

void cuda_interop(example::Arguments& arguments) {
  const auto n = static_cast<int>(arguments.number("LENGTH", 1'000'000, 1, 1'000'000));
  arguments.finish();

  int gpus = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&gpus); status != cudaSuccess) {
    throw std::runtime_error(std::string("this example needs an NVIDIA GPU: ") + cudaGetErrorString(status));
  }
  const fv::Device gpu = fv::Device::cuda(0);
  cudaStream_t stream = nullptr;
  succeed(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> owner(stream, cudaStreamDestroy);
  const auto on_stream = thrust::cuda::par_nosync.on(stream);
  const fv::Scope scope({.device = gpu, .stream = fv::Stream::wrap(gpu, stream)});

  // Thrust owns this memory and fills it with 0, 1, 2, ...
  thrust::device_vector<Number> theirs(n);
  succeed(cudaDeviceSynchronize());  // The constructor ran on the default stream.
  Number* pointer = thrust::raw_pointer_cast(theirs.data());
  thrust::sequence(on_stream, theirs.begin(), theirs.end());

  // fusevec reads it. The running sums of the odd numbers are the squares.
  const auto squares = fv::inclusive_scan(2 * fv::borrow(pointer, n, gpu) + 1);
  example::review(arguments, fv::explain(squares), 1);
  fv::Vector<Number> ours = squares;

  // A kernel of our own changes fusevec's memory, and fusevec writes into Thrust's.
  add_one<<<(n + 255) / 256, 256, 0, stream>>>(ours.mutable_data(), n);
  succeed(cudaGetLastError());
  fv::evaluate_into(pointer, n, fv::reverse(ours) - 1);

  const Number total = thrust::reduce(on_stream, theirs.begin(), theirs.end());
  std::cout << "the first " << n << " squares add up to " << total << " on " << gpu.description() << '\n';
  example::check(total == Number{n} * (n + 1) * (2 * n + 1) / 6, "that is n(n + 1)(2n + 1) / 6");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "cuda_interop", "[LENGTH]", cuda_interop); }
