// Whole CUDA kernels as text: ThrustRTC's Kernel, and ILGPU's explicitly grouped kernels with a KernelConfig.

#include "support/harness.hpp"

using namespace fv::test;

namespace {

TEST(TextKernel, TalliesInStaticSharedMemory) {
  const fv::Kernel tally({"in", "bins"}, R"(
    __shared__ int local[256];
    local[threadIdx.x] = 0;
    __syncthreads();
    for (fv::Index i = blockIdx.x * blockDim.x + threadIdx.x; i < in.size(); i += gridDim.x * blockDim.x) {
      atomicAdd(&local[in[i]], 1);
    }
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);)");
  const auto bytes = random_values<std::uint8_t>(20'001, 1);
  std::vector<Index> expected(256, 1);
  fv::Vector<Index> bins(expected);
  for (const std::uint8_t byte : bytes) ++expected[byte];
  const std::size_t blocks = 7;
  tally.launch({.grid = {blocks}, .block = {256}, .shared_bytes = 0}, upload(bytes), fv::out(bins));
  EXPECT_EQ(bins.to_host(), expected);
}

TEST(TextKernel, TransposesThroughATwoDimensionalTile) {
  const fv::Kernel transpose({"in", "out", "width", "height"}, R"(
    __shared__ float tile[8][9];
    int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    if (x < width && y < height) tile[threadIdx.y][threadIdx.x] = in[y * width + x];
    __syncthreads();
    x = blockIdx.y * 8 + threadIdx.x, y = blockIdx.x * 8 + threadIdx.y;
    if (x < height && y < width) out[y * height + x] = tile[threadIdx.x][threadIdx.y];)");
  constexpr Index width = 37, height = 19;
  const auto host = random_values<float>(width * height, 2);
  auto out = fv::Vector<float>::uninitialized(width * height);
  transpose.launch({.grid = {(width + 7) / 8, 3U}, .block = {8, 8}}, upload(host), fv::out(out), width,
                   height);
  EXPECT_EQ(out.to_host(),
            table(width * height, [&](Index i) { return host[i % height * width + i / height]; }));
}

TEST(TextKernel, MirrorsAThreeDimensionalBlock) {
  const fv::Kernel mirror({"out"}, R"(
    __shared__ int cube[2][3][4];
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const int i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    cube[threadIdx.z][threadIdx.y][threadIdx.x] = i;
    __syncthreads();
    out[i] = cube[1 - threadIdx.z][2 - threadIdx.y][3 - threadIdx.x];)");
  auto out = fv::Vector<Index>::uninitialized(720);
  mirror.launch({.grid = {2, 3, 5}, .block = {4, 3, 2}}, fv::out(out));
  EXPECT_EQ(out.to_host(), table(720, [](Index i) { return i / 24 * 24 + 23 - i % 24; }));
}

TEST(TextKernel, HasDynamicSharedMemoryPast48KiB) {
  const fv::Kernel reverse({"v"}, R"(
    double* held = fv::dynamic_shared<double>();
    for (int i = threadIdx.x; i < v.size(); i += blockDim.x) held[i] = v[i];
    __syncthreads();
    for (int i = threadIdx.x; i < v.size(); i += blockDim.x) v[i] = held[v.size() - 1 - i];)");
  for (const int threads : {33, 1024}) {
    auto host = random_values<double>(7000, 3);
    fv::Vector<double> v(host);
    reverse.launch({.grid = 1, .block = threads, .shared_bytes = v.size() * sizeof(double)}, fv::out(v));
    std::reverse(host.begin(), host.end());
    EXPECT_EQ(v.to_host(), host);
  }
}

TEST(TextKernel, ShufflesAndVotesInAHelper) {
  const fv::Kernel totals({"in", "sum", "odd"}, R"(
    const fv::Index value = in[blockIdx.x * blockDim.x + threadIdx.x];
    const fv::Index total = warp_sum(value);
    const unsigned votes = __ballot_sync(0xffffffff, value % 2);
    if (threadIdx.x % warpSize != 0) return;
    atomicAdd(sum.data(), total);
    atomicAdd(&odd[0], __popc(votes));)",
                          R"(
    template <class T>
    __device__ __forceinline__ T warp_sum(T value) {
      for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(0xffffffff, value, distance);
      return value;
    })");
  const auto host = whole_numbers<Index>(960, 0, Index{1} << 40, 4);
  fv::Scalar<Index> sum = 0;
  fv::Scalar<int> odd = 0;
  totals.launch({.grid = {10}, .block = {96}}, upload(host), fv::out(sum), fv::out(odd));
  EXPECT_EQ(sum.get(), std::accumulate(host.begin(), host.end(), Index{0}));
  EXPECT_EQ(odd.get(), std::count_if(host.begin(), host.end(), [](Index x) { return x % 2 != 0; }));
}

TEST(TextKernel, ABadIndexFaults) {
  const fv::Kernel fill({"out"}, "out[threadIdx.x] = 1;");
  fv::Vector<int> v{0, 0, 0};
  fill.launch({.grid = {1}, .block = {4}}, fv::out(v));
  EXPECT_ERROR(fv::IndexError, v.to_host(), "index 3", "length 3");
  EXPECT_EQ(v.to_host(), (std::vector{1, 1, 1}));
}

TEST(TextKernel, RefusesALaunchPastTheLimitsBeforeAnythingRuns) {
  const fv::Kernel kernel({"in"}, "");
  const auto launch = [&](const fv::LaunchConfig& config) { kernel.launch(config, fv::iota(3)); };
  const Meter meter;
  EXPECT_ERROR(fv::ValueError, launch({.grid = {1}, .block = {1025}}), "block.x", "1025", "1024");
  EXPECT_ERROR(fv::ValueError, launch({.grid = {1}, .block = {0}}), "block.x", "0");
  EXPECT_ERROR(fv::ValueError, launch({.grid = {1}, .block = {32, 32, 2}}), "2048", "1024");
  EXPECT_ERROR(fv::ValueError, launch({.grid = {1}, .block = {1, 1, 65}}), "block.z", "64");
  EXPECT_ERROR(fv::ValueError, launch({.grid = {1, 65536}}), "grid.y", "65535");
  EXPECT_ERROR(fv::ValueError, launch({.grid = {Index{1} << 32}}), "grid.x", "4294967296");
  EXPECT_ERROR(fv::ShapeError, launch({.grid = {-1}}), "grid.x", "-1");
  EXPECT_ERROR(fv::ValueError, launch({.shared_bytes = 1 << 20}), "shared_bytes", "1048576");
  EXPECT_ERROR(fv::ValueError, kernel.launch({}), "1 parameters", "0 arguments");
  launch({.grid = {4, 0}, .block = {32}});
  EXPECT_EQ(meter.launches(), 0);
}

TEST(TextKernel, AMistakeShowsTheUsersLine) {
  EXPECT_ERROR(fv::CompileError, fv::Kernel({}, "__syncthreads();\nint x = threadIdx.w;").launch({}),
               "Kernel", "2 | int x = threadIdx.w;");
  EXPECT_ERROR(fv::CompileError, fv::Kernel({}, "extern __shared__ int all[];").launch({}),
               "fv::dynamic_shared");
}

TEST(TextKernel, TheSimulatorFindsWhatSpansDoNot) {
  if (!on_simulator()) GTEST_SKIP() << "other devices do not check";
  const fv::Kernel broken({"v", "mistake"}, R"(
    __shared__ int held[64];
    held[threadIdx.x] = 1;
    if (mistake == 0) v[0] = held[63 - threadIdx.x];
    if (mistake == 1) v.data()[threadIdx.x] = 1;
    if (mistake == 2) v[0] = reinterpret_cast<int4*>(v.data() + 1)->x;)");
  auto v = fv::Vector<int>::uninitialized(63);
  const auto launch = [&](int mistake) {
    broken.launch({.block = {64}}, fv::out(v), mistake);
    fv::synchronize();
  };
  EXPECT_ERROR(fv::DeviceError, launch(0), "Kernel(v, mistake)", "missing barrier");
  EXPECT_ERROR(fv::DeviceError, launch(1), "overrun", "thread (63, 0, 0)");
  EXPECT_ERROR(fv::DeviceError, launch(2), "misaligned", "line 6 of body");
}

}  // namespace
