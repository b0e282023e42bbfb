// Streams below the runtime, on the simulator with its work delayed, so that a missing event shows.

#include <gmock/gmock.h>

#include <numeric>

#include "device/registry.hpp"
#include "device/simulator/controls.hpp"
#include "device/stream.hpp"
#include "support/errors.hpp"

namespace fusevec::device {
namespace {

MemoryPtr holding(Stream& stream, int value) {
  const std::lock_guard lock(stream.mutex());
  MemoryPtr memory = stream.allocate(sizeof value);
  stream.upload(memory->address(), &value, sizeof value);
  return memory;
}

MemoryPtr copied(Stream& stream, const MemoryPtr& from) {
  const std::lock_guard lock(stream.mutex());
  MemoryPtr to = stream.allocate(from->bytes());
  stream.use(*from, Access::Read);
  stream.copy(to->address(), from->address(), from->bytes());
  return to;
}

int read(Stream& stream, const MemoryPtr& memory) {
  const std::lock_guard lock(stream.mutex());
  int value = 0;
  stream.use(*memory, Access::Read);
  stream.download(&value, memory->address(), sizeof value);
  return value;
}

void wait(Stream& stream) {
  const std::lock_guard lock(stream.mutex());
  stream.wait();
}

/// The result of work that reports a bad `index`, as a kernel would.
MemoryPtr faulty(Stream& stream, Index index) {
  const std::lock_guard lock(stream.mutex());
  MemoryPtr memory = holding(stream, 0);
  const FaultChannel channel = stream.fault_channel();
  *channel.record = {graph::fault_code(graph::FaultKind::ReadIndex) | 3, index, 0, channel.serial};
  return memory;
}

class DelayedStreams : public testing::Test {
 protected:
  simulator::DelayStreams delay;
  Device& device = simulator_device();
  Stream a{device}, b{device}, c{device};
};

TEST_F(DelayedStreams, AReadComesAfterAnotherStreamsWrite) {
  EXPECT_EQ(read(c, copied(b, holding(a, 7))), 7);
}

TEST_F(DelayedStreams, WithoutUseTheSameReadIsTooEarly) {
  const MemoryPtr memory = holding(a, 1);
  ASSERT_EQ(read(b, memory), 1);
  const std::scoped_lock lock_a(a.mutex());
  const std::scoped_lock lock_b(b.mutex());
  a.zero(memory->address(), sizeof(int));
  int value = 0;
  b.download(&value, memory->address(), sizeof value);
  EXPECT_EQ(value, 1);
}

TEST_F(DelayedStreams, AWriteComesAfterAnotherStreamsRead) {
  const MemoryPtr memory = holding(a, 7);
  const MemoryPtr copy = copied(b, memory);
  {
    const std::lock_guard lock(a.mutex());
    a.use(*memory, Access::Write);
    a.zero(memory->address(), sizeof(int));
  }
  EXPECT_EQ(read(a, memory), 0);
  EXPECT_EQ(read(b, copy), 7);
}

TEST_F(DelayedStreams, ReuseComesAfterAnotherStreamsRead) {
  MemoryPtr memory = holding(a, 7);
  const std::byte* address = memory->address();
  const MemoryPtr copy = copied(b, memory);
  memory.reset();
  memory = holding(a, 8);
  ASSERT_EQ(memory->address(), address);
  EXPECT_EQ(read(a, memory), 8);
  EXPECT_EQ(read(b, copy), 7);
}

TEST_F(DelayedStreams, AWrappedStreamEndsWithoutWaitingAndItsWorkStaysOrdered) {
  MemoryPtr memory;
  {
    Stream wrapped(device, a.handle());
    memory = holding(wrapped, 7);
  }
  EXPECT_FALSE(device.driver().is_idle(a.handle()));
  EXPECT_EQ(read(b, memory), 7);
}

TEST_F(DelayedStreams, AWrappedHandleMayBeDestroyedFirstAfterAWait) {
  const Driver::StreamHandle handle = device.driver().create_stream();
  MemoryPtr memory;
  {
    Stream wrapped(device, handle);
    memory = holding(wrapped, 7);
    wait(wrapped);
    device.driver().destroy_stream(handle);
    EXPECT_EQ(read(c, memory), 7);
  }
  EXPECT_EQ(read(b, memory), 7);
}

TEST_F(DelayedStreams, ForeignMemoryIsReleasedAfterTheWorkOnIt) {
  int value = 7;
  const MemoryPtr copy = copied(a, device.adopt(&value, sizeof value, [&] { value = -1; }));
  EXPECT_EQ(value, 7);
  EXPECT_EQ(read(a, copy), 7);
  EXPECT_EQ(value, -1);
}

TEST_F(DelayedStreams, UploadsMayOutnumberTheStagingBuffers) {
  std::vector<MemoryPtr> all;
  all.reserve(200);
  for (int i = 0; i < 200; ++i) all.push_back(holding(i % 2 == 0 ? a : b, i));
  for (int i = 0; i < 200; ++i) ASSERT_EQ(read(c, all[i]), i);
}

TEST_F(DelayedStreams, LargeTransfersGoInPieces) {
  std::vector<int> host(11'000'001), back(host.size());
  std::iota(host.begin(), host.end(), 0);
  const std::lock_guard lock(a.mutex());
  const MemoryPtr memory = a.allocate(host.size() * sizeof(int));
  a.upload(memory->address(), host.data(), memory->bytes());
  a.download(back.data(), memory->address(), memory->bytes());
  EXPECT_TRUE(back == host);
}

TEST_F(DelayedStreams, BoardsAreClearAndEachEpochIsNew) {
  const std::lock_guard lock(a.mutex());
  const Workspace small = a.workspace(100, 100), large = a.workspace(5000, 0), again = a.workspace(10, 10);
  EXPECT_LT(small.epoch, large.epoch);
  EXPECT_LT(large.epoch, again.epoch);
  EXPECT_EQ(again.boards, large.boards);
  EXPECT_EQ(again.partials, small.partials);
  std::vector<char> boards(5000, 1);
  a.download(boards.data(), large.boards, boards.size());
  EXPECT_THAT(boards, testing::Each(0));
}

TEST_F(DelayedStreams, AFaultIsThrownOnceThroughAnyNumberOfStreams) {
  const MemoryPtr result = copied(b, faulty(a, 77));
  EXPECT_ERROR(IndexError, read(c, result), "77");
  EXPECT_EQ(read(c, result), 0);
  EXPECT_NO_THROW(wait(a));
  EXPECT_NO_THROW(wait(b));
}

TEST_F(DelayedStreams, ALaterFaultIsNotStolen) {
  const MemoryPtr clean = holding(a, 7);
  const MemoryPtr relayed = copied(b, clean);
  const MemoryPtr tainted = copied(b, faulty(a, 77));
  EXPECT_EQ(read(c, clean), 7);
  EXPECT_EQ(read(c, relayed), 7);
  EXPECT_ERROR(IndexError, read(c, tainted), "77");
}

TEST_F(DelayedStreams, AFaultOutlivesAChainOfStreams) {
  MemoryPtr memory;
  for (int i = 0; i < 300; ++i) {
    Stream wrapped(device, a.handle());
    memory = i == 0 ? faulty(wrapped, 77) : copied(wrapped, memory);
  }
  EXPECT_ERROR(IndexError, read(b, memory), "77");
}

TEST_F(DelayedStreams, AFaultSurvivesInAStreamThatNeverWaits) {
  const MemoryPtr tainted = copied(b, faulty(a, 77));
  for (int i = 0; i < 500; ++i) copied(b, holding(i % 2 == 0 ? a : c, i));
  EXPECT_ERROR(IndexError, read(c, tainted), "77");
}

TEST_F(DelayedStreams, KernelsAreSharedButNotKept) {
  const Source source{.text = R"(extern "C" __attribute__((visibility("default")))
                                void fusevec_kernel(const void*, const void*) {})",
                      .language = kernel::Target::Language::Cpu};
  ExecutablePtr kernel = cpu_device().load(source);
  EXPECT_EQ(cpu_device().load(source), kernel);
  const std::weak_ptr<const Executable> watcher = std::exchange(kernel, nullptr);
  EXPECT_TRUE(watcher.expired());
}

}  // namespace
}  // namespace fusevec::device
