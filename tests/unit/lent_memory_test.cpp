// Memory that is shared with another library, whose work is on a delayed stream of the simulator.

#include <dlpack/dlpack.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "device/simulator/controls.hpp"
#include "runtime/device_access.hpp"
#include "support/harness.hpp"

namespace {

using namespace fv::test;
using fv::detail::DeviceAccess;
using testing::ElementsAre;

class LentMemory : public testing::Test {
 protected:
  LentMemory() { device.trim(); }

  /// Queues a copy of one int that fusevec knows nothing of.
  void read_behind_its_back(const void* address) {
    driver.copy(theirs.native_handle(), seen->address(), static_cast<const std::byte*>(address), sizeof(int));
  }
  int what_they_saw() {
    theirs.synchronize();
    return seen_value;
  }
  void expect_reuse(const void* address) {
    const fv::Vector<int> next{8};
    EXPECT_EQ(next.data(), address);
  }

  fv::device::simulator::DelayStreams delay;
  fv::Device device = fv::Device::simulator();
  fv::Scope scope{{.device = device}};
  fv::Stream theirs{device};
  fv::device::Driver& driver = DeviceAccess::get(device).driver();
  int seen_value = 0;
  fv::device::MemoryPtr seen = DeviceAccess::get(device).adopt(&seen_value, sizeof seen_value, nullptr);
};

TEST_F(LentMemory, IsReusedAfterTheirWork) {
  fv::Vector<int> v{7};
  const int* address = v.data();
  read_behind_its_back(address);
  v = {};
  expect_reuse(address);
  EXPECT_EQ(what_they_saw(), 7);
}

TEST_F(LentMemory, IsFreedAfterTheirWork) {
  read_behind_its_back(fv::Vector<int>{7}.mutable_data());
  device.trim();
  EXPECT_EQ(what_they_saw(), 7);
}

TEST_F(LentMemory, IsUpdatedAfterTheirWorkThoughTheDeleterCameFirst) {
  const fv::Scope on({.stream = fv::Stream(device)});
  fv::Vector<int> v{7};
  DLManagedTensor* tensor = fv::to_dlpack(v);
  fv::synchronize();
  read_behind_its_back(tensor->dl_tensor.data);
  tensor->deleter(tensor);
  v += 1;
  EXPECT_THAT(v.to_host(), ElementsAre(8));
  EXPECT_EQ(what_they_saw(), 7);
}

TEST_F(LentMemory, NeedsNoWaitOnTheStreamThatItWasLentOn) {
  const fv::Scope on({.stream = theirs});
  fv::Vector<int> v{7};
  const int* address = v.data();
  read_behind_its_back(address);
  v = {};
  expect_reuse(address);
  EXPECT_EQ(seen_value, 0);
  EXPECT_EQ(what_they_saw(), 7);
}

// As a deleter that takes Python's lock waits for a thread that holds it and uses the stream.
TEST_F(LentMemory, ADeleterMayWaitForAnotherUserOfTheStream) {
  int value = 7;
  bool deleted = false;
  fv::device::Stream& stream = DeviceAccess::get(theirs);
  {
    const std::lock_guard lock(stream.mutex());
    const auto memory = stream.device().adopt(&value, sizeof value, [&] {
      std::async(std::launch::async, [&] { theirs.synchronize(); }).get();
      deleted = true;
    });
    stream.read(&seen_value, *memory, 0, sizeof value);
  }
  EXPECT_TRUE(deleted);
}

// Python forks with its lock held, and a fork waits for evaluations to return.
TEST_F(LentMemory, ADeleterMayWaitForAFork) {
  struct Producer {
    int value = 7, status = -1;
    Index length = 1;
  } producer;
  const auto deleter = [](DLManagedTensor* self) {
    std::async(std::launch::async, [&] {
      const pid_t child = ::fork();
      if (child == 0) ::_exit(0);
      ::waitpid(child, &static_cast<Producer*>(self->manager_ctx)->status, 0);
    }).get();
  };
  DLManagedTensor tensor{
      {&producer.value, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, &producer.length, nullptr, 0}, &producer, deleter};
  fv::Expr<int> last_reader = fv::from_dlpack<int>(&tensor) * 2;
  const fv::Vector<int> doubled = std::move(last_reader);
  EXPECT_EQ(producer.status, 0);
  EXPECT_THAT(doubled.to_host(), ElementsAre(14));
}

TEST_F(LentMemory, DeletersRunBeforeMemoryRunsOut) {
  constexpr Index n = 10'000;
  const fv::For read({"v"}, "i", "v[i];");
  const std::function<void()> needs[] = {[] { fv::Vector<int>::uninitialized(n); },
                                         [] { fv::evaluate(fv::iota<int>(n)); },
                                         [&] { read.launch(1, fv::iota<int>(n)); }};
  for (const auto& need : needs) {
    device.trim();
    fv::Vector<int> imported = fv::from_dlpack<int>(fv::to_dlpack(fv::Vector<int>::uninitialized(n)));
    const fv::Vector<int> head = fv::slice(imported, 0, 1) * 0;
    imported = {};
    const fv::device::simulator::FailAllocations no_more;
    EXPECT_NO_THROW(need());
  }
}

}  // namespace
