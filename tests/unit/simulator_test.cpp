// The simulator must run correct CUDA code, and fail on each kind of mistake that it claims to find.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <set>
#include <thread>

#include "device/simulator/controls.hpp"
#include "device/simulator/driver.hpp"
#include "device/simulator/executor.hpp"
#include "fusevec/errors.hpp"
#include "support/setting.hpp"

namespace fusevec::device::simulator {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Arguments {
  int* data;
  int n;
};

Source kernel(const std::string& body, const std::string& before = "") {
  return {.text = before + "\nstruct Arguments { int* data; int n; };\n" +
                  "extern \"C\" __global__ void __launch_bounds__(1024, 1)\n" +
                  "fusevec_kernel(const __grid_constant__ Arguments arguments) {\n" +
                  "int* data = arguments.data; const int n = arguments.n, t = threadIdx.x;\n" + body +
                  "\n}\n",
          .name = "test"};
}

Launch shape(std::uint32_t blocks, std::uint32_t threads, std::uint32_t shared_bytes = 0) {
  return {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}, .shared_bytes = shared_bytes, .name = "test"};
}

// Each block adds its number to the total of the one before, which it waits for. `n` picks how it learns its
// number: from a ticket, as it must, or from blockIdx.
constexpr const char* chain = R"(
  __shared__ int tile;
  if (t == 0) tile = n == 0 ? atomicAdd(data, 1) : blockIdx.x;
  __syncthreads();
  if (t >= 32) return;
  volatile int* totals = data + 1;
  int before = 1;
  while (tile > 0 && __any_sync(~0u, (before = totals[tile - 1]) == 0)) {}
  if (t == 0) totals[tile] = before + tile;)";

class Simulator : public testing::Test {
 protected:
  void TearDown() override {
    for (std::byte* address : allocations) driver->free(address);
  }

  int* allocate(std::size_t elements) {
    return reinterpret_cast<int*>(allocations.emplace_back(driver->allocate(elements * sizeof(int))));
  }

  void launch(const ExecutablePtr& code, Launch launch, Arguments arguments, void* stream = nullptr) {
    launch.arguments = std::as_bytes(std::span(&arguments, 1));
    driver->launch(stream, *code, launch);
  }

  /// What the kernel leaves in `elements` zeros.
  std::vector<int> run(const ExecutablePtr& code, const Launch& shape, std::size_t elements, int n = 0) {
    int* data = allocate(elements);
    std::fill_n(data, elements, 0);
    launch(code, shape, {data, n});
    driver->synchronize(nullptr);
    return {data, data + elements};
  }

  std::string failure(const ExecutablePtr& code, const Launch& shape, std::size_t elements, int n = 0) {
    try {
      run(code, shape, elements, n);
    } catch (const DeviceError& error) {
      return error.what();
    }
    return "no error";
  }

  ExecutablePtr load(const std::string& body, const std::string& before = "") {
    return driver->load(kernel(body, before));
  }

  std::unique_ptr<Driver> driver = make_driver();
  std::vector<std::byte*> allocations;
};

TEST_F(Simulator, RunsEachThreadOfAThreeDimensionalLaunchOnce) {
  const auto code = load(R"(
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    data[((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + t] += 1;)");
  EXPECT_THAT(run(code, {.grid = {3, 2, 4}, .block = {5, 3, 7}}, std::size_t{24} * 105), Each(1));
}

TEST_F(Simulator, ShufflesAndVotes) {
  const auto got = run(load(R"(
    int* mine = data + t * 8;
    mine[0] = __shfl_sync(~0u, t, 3, 8);
    mine[1] = __shfl_up_sync(~0u, t + 0.5, 2, 16);
    mine[2] = __shfl_down_sync(~0u, (long long)t << 32, 5) >> 32;
    mine[3] = __shfl_xor_sync(~0u, t, 9);
    mine[4] = __ballot_sync(t % 2 ? 0xaaaaaaaa : 0x55555555, t % 32 < 4);
    mine[5] = __any_sync(~0u, t == 40) + 2 * __all_sync(~0u, t != 40);
    mine[6] = __match_any_sync(~0u, t / 4);
    mine[7] = __syncthreads_count(t % 3 == 0) + 100 * __syncthreads_and(t < 64) + 1000 * __syncthreads_or(t < 0);)"),
                       shape(1, 64), 512);
  for (int t = 0; t < 64; ++t) {
    EXPECT_THAT(std::vector(got.begin() + t * 8, got.begin() + t * 8 + 8),
                ElementsAre(t / 8 * 8 + 3, t % 16 < 2 ? t : t - 2, t % 32 > 26 ? t : t + 5, t ^ 9,
                            t % 2 ? 10 : 5, t < 32 ? 2 : 1, static_cast<int>(15U << t % 32 / 4 * 4), 122))
        << t;
  }
}

TEST_F(Simulator, ThreadsThatHaveEndedHoldUpNoBarrier) {
  const auto code = load("if (t % 2) return; __syncthreads(); data[t / 2] = __popc(__ballot_sync(~0u, 1));");
  EXPECT_THAT(run(code, shape(1, 64), 32), Each(16));
}

TEST_F(Simulator, EachBlockHasItsOwnPoisonedSharedMemory) {
  const auto code = load(R"(
    int* dynamic = (int*)fusevec_dynamic_shared();
    bool fresh = storage<int>()[t] == -1 && dynamic[t] == -1 && (unsigned long long)dynamic % 16 == 0;
    storage<int>()[t] = dynamic[t] = blockIdx.x * 100 + t;
    __syncthreads();
    __threadfence();
    int expected = blockIdx.x * 100 + 63 - t;
    data[blockIdx.x * 64 + t] = fresh && storage<int>()[63 - t] == expected && dynamic[63 - t] == expected;)",
                         "template <class T> __device__ T* storage() { __shared__ T all[64]; return all; }");
  EXPECT_THAT(run(code, shape(20, 64, 256), std::size_t{20} * 64), Each(1));
}

TEST_F(Simulator, PoisonsMemoryThatIsNewOrHandedOutAgain) {
  int* data = allocate(4);
  EXPECT_THAT(std::vector(data, data + 4), Each(-1));
  std::fill_n(data, 4, 0);
  driver->hand_out(nullptr, allocations.back(), 7);
  EXPECT_THAT(std::vector(data, data + 4), ElementsAre(-1, -1, 0, 0));
  EXPECT_THAT(
      [&] {
        launch(load("data[n + t] = 1;"), shape(1, 1), {data, 2});
      },
      ThrowsMessage<DeviceError>(HasSubstr("offset 8 of a buffer of 8 bytes")));
}

TEST_F(Simulator, TheSeedDecidesTheOrder) {
  const auto order = [&](const char* seed) {
    const test::Setting setting("FUSEVEC_SIMULATOR_SEED", seed);
    void* stream = driver->create_stream();
    int* data = allocate(101);
    data[0] = 0;
    launch(load("data[1 + atomicAdd(data, 1)] = blockIdx.x;"), shape(100, 1), {data, 0}, stream);
    return std::vector(data + 1, data + 101);
  };
  const auto first = order("1");
  EXPECT_EQ(std::set(first.begin(), first.end()).size(), 100);
  EXPECT_FALSE(std::is_sorted(first.begin(), first.end()));
  EXPECT_EQ(order("1"), first);
  EXPECT_NE(order("2"), first);
  EXPECT_THAT([&] { order("x"); }, ThrowsMessage<ValueError>(HasSubstr("FUSEVEC_SIMULATOR_SEED")));
}

TEST_F(Simulator, ABlockMayWaitForEarlierTicketsButNotForEarlierBlocks) {
  const auto code = load(chain);
  EXPECT_EQ(run(code, shape(2000, 64), 2001).back(), 1 + 1999 * 2000 / 2);
  EXPECT_THAT(failure(code, shape(2000, 64), 2001, 1), AllOf(HasSubstr("deadlock"), HasSubstr("polls")));
}

TEST_F(Simulator, FindsEndlessPollingWithNoVote) {
  const auto code =
      load("if (n == 0) while (*(volatile int*)data == 0) {} else while (atomicCAS(data, 1, 2) != 1) {}");
  EXPECT_THAT(failure(code, shape(1, 2), 1, 0), HasSubstr("deadlock"));
  EXPECT_THAT(failure(code, shape(1, 2), 1, 1), HasSubstr("deadlock"));
}

TEST_F(Simulator, ALongLoopIsNoDeadlock) {
  const auto code = load(R"(
    int i = 0;
    while (__any_sync(~0u, t == 0 && ++i < 5000 + *(volatile int*)data)) {}
    if (t == 0) data[1] = i;)");
  EXPECT_THAT(run(code, shape(1, 32), 2), ElementsAre(0, 5000));
}

TEST_F(Simulator, ASpinLockWorks) {
  const auto code = load(R"(
    while (atomicCAS(data, 0, 1) != 0) {}
    int seen = ((volatile int*)data)[1];
    __threadfence();
    ((volatile int*)data)[1] = seen + 1;
    atomicExch(data, 0);)");
  EXPECT_THAT(run(code, shape(3, 20), 2), ElementsAre(0, 60));
}

TEST_F(Simulator, FindsBarriersThatCannotOpen) {
  const auto code =
      load("if (n) __syncwarp(1); else if (t % 2) __syncthreads(); else __shfl_sync(~0u, t, 0);");
  EXPECT_THAT(failure(code, shape(2, 32), 1),
              AllOf(HasSubstr("deadlock"), HasSubstr("a shuffle"), HasSubstr("__syncthreads")));
  EXPECT_THAT(failure(code, shape(1, 2), 1, 1), HasSubstr("leaves out its own lane"));
}

TEST_F(Simulator, FindsAMissingBarrier) {
  const auto code = load(R"(
    __shared__ int values[64];
    values[t] = t;
    if (n == 1) __syncwarp(); else if (n != 0) __syncthreads();
    data[t] = values[63 - t];
    if (n != 2) __syncthreads();
    values[t] = 0;)");
  for (const int n : {0, 1, 2})
    EXPECT_THAT(failure(code, shape(1, 64), 64, n), HasSubstr("missing barrier")) << n;
  EXPECT_EQ(run(code, shape(1, 64), 64, 3).front(), 63);
}

TEST_F(Simulator, FindsOverruns) {
  const auto code = load(R"(
    __shared__ int values[8];
    if (n == 0) data[t] = 1;
    if (n == 1) data[0] = data[t - 1];
    if (n == 2) values[t] = 1;
    if (n == 3) ((int*)fusevec_dynamic_shared())[t] = 1;
    if (n == 4) atomicAdd(data + t, 1);
    if (n == 5) data[1ll << 44] = 1;
    if (n == 6) { Wide wide = ((Wide*)data)[t / 4]; data[0] = wide.words[3]; })",
                         "struct alignas(16) Wide { int words[4]; };");
  const auto overrun = [](const char* what) { return AllOf(HasSubstr("overrun"), HasSubstr(what)); };
  EXPECT_THAT(failure(code, shape(1, 9), 8, 0),
              overrun("thread (8, 0, 0) of block (0, 0, 0) writes 4 bytes at offset 32 of a buffer of 32"));
  EXPECT_THAT(failure(code, shape(1, 9), 8, 1), overrun("reads 4 bytes at offset -4"));
  EXPECT_THAT(failure(code, shape(1, 9), 8, 2), overrun("index 8"));
  EXPECT_THAT(failure(code, shape(1, 9, 32), 8, 3), overrun("dynamic shared memory"));
  EXPECT_THAT(failure(code, shape(1, 9), 8, 4), overrun("atomically"));
  EXPECT_THAT(failure(code, shape(1, 9), 8, 5), overrun("not device memory"));
  EXPECT_THAT(failure(code, shape(1, 9), 9, 6), overrun("reads"));
  EXPECT_THAT(run(code, shape(1, 8), 8, 0), Each(1));
}

TEST_F(Simulator, AllowsOthersMemoryOnlyWhileItIsAdmitted) {
  const auto code = load("data[n + t] = 1;");
  std::vector<int> host(4);
  driver->admit(host.data(), 16);
  launch(code, shape(1, 4), {host.data(), 0});
  EXPECT_THAT(host, Each(1));
  driver->forget(host.data(), 16);
  EXPECT_THROW(launch(code, shape(1, 4), {host.data(), 0}), DeviceError);
}

TEST_F(Simulator, FindsAMisalignedLoadAndADivisionByZero) {
  const auto code = load("Words words = ((const Wide*)(data + n))->words; data[0] = words.at[1] + 8 / n;",
                         "struct Words { int at[4]; }; struct alignas(16) Wide { Words words; };");
  EXPECT_EQ(run(code, shape(1, 1), 8, 4).front(), 2);
  EXPECT_THAT(failure(code, shape(1, 1), 8, 2), AllOf(HasSubstr("misaligned"), HasSubstr("multiple of 16")));
  EXPECT_THAT(failure(code, shape(1, 1), 8, 0), HasSubstr("division by zero"));
}

TEST_F(Simulator, RefusesLaunchesPastTheLimits) {
  const auto code = load("data[n + t] = 1;");
  EXPECT_THAT(failure(code, shape(0, 1), 1), HasSubstr("grid.x is 0"));
  EXPECT_THAT(failure(code, shape(1, 1025), 1), HasSubstr("block.x is 1025"));
  EXPECT_THAT(failure(code, {.grid = {1, 65536, 1}}, 1), HasSubstr("grid.y is 65536"));
  EXPECT_THAT(failure(code, {.block = {32, 32, 2}}, 1), HasSubstr("threads in a block is 2048"));
  EXPECT_THAT(failure(code, shape(1, 1, 100 * 1024), 1), HasSubstr("shared memory"));
  EXPECT_THAT([&] { load("__shared__ int all[13000]; all[t] = n; data[0] = all[n];"); },
              ThrowsMessage<CompileError>(HasSubstr("__shared__")));
}

TEST_F(Simulator, InjectsFailures) {
  const auto code = load("data[n + t] = 1;");
  {
    const FailAllocations failing(1);
    EXPECT_NE(allocate(1), nullptr);
    EXPECT_EQ(driver->allocate(4), nullptr);
  }
  {
    const FailLaunches failing;
    EXPECT_THAT(failure(code, shape(1, 1), 1), HasSubstr("injected"));
  }
  EXPECT_THAT(run(code, shape(1, 1), 1), Each(1));
}

TEST_F(Simulator, ADelayedStreamShowsAMissingEvent) {
  const auto code = load("data[n + t] = 1;");
  const DelayStreams delayed;
  for (const bool waits : {false, true}) {
    void* producer = driver->create_stream();
    void* consumer = driver->create_stream();
    int* data = allocate(2);
    launch(code, shape(1, 1), {data, 0}, producer);
    void* event = driver->record_event(producer);
    EXPECT_FALSE(driver->has_happened(event));
    if (waits) driver->wait_event(consumer, event);
    driver->destroy_event(event);
    driver->copy(consumer, allocations.back() + sizeof(int), allocations.back(), sizeof(int));
    driver->synchronize(consumer);
    EXPECT_EQ(data[1], waits ? 1 : -1);
    EXPECT_EQ(driver->is_idle(producer), waits);
  }
}

TEST_F(Simulator, EightThreadsShareOneKernel) {
  const auto code = load(chain);
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&, data = allocate(201)] {
      std::fill_n(data, 201, 0);
      launch(code, shape(200, 64), {data, 0}, driver->create_stream());
      EXPECT_EQ(data[200], 1 + 199 * 200 / 2);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(HostExecutor, RunsBlocksThatWaitForEachOther) {
  std::vector<int> data(501);
  const Arguments arguments{data.data(), 0};
  Launch launch = shape(500, 96);
  launch.arguments = std::as_bytes(std::span(&arguments, 1));
  run_on_host(*compile_for_host(kernel(chain)), launch);
  EXPECT_EQ(data.back(), 1 + 499 * 500 / 2);
}

TEST(HostExecutor, LetsAThreadWaitForALaterOneOfItsBlock) {
  std::vector<int> data(1);
  const Arguments arguments{data.data(), 0};
  Launch launch = shape(1, 70);
  launch.arguments = std::as_bytes(std::span(&arguments, 1));
  run_on_host(*compile_for_host(kernel("while (atomicCAS(data, 69 - t, 70 - t) != 69 - t) {}")), launch);
  EXPECT_EQ(data[0], 70);
}

}  // namespace
}  // namespace fusevec::device::simulator
