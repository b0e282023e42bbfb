#include "device/pool.hpp"

#include <gmock/gmock.h>

#include "device/registry.hpp"
#include "device/simulator/controls.hpp"
#include "support/errors.hpp"

namespace fusevec::device {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

class PoolTest : public testing::Test {
 protected:
  ~PoolTest() override { pool.trim(); }

  TimelinePtr new_timeline() { return std::make_shared<Timeline>(driver, driver.create_stream(), false); }
  /// Takes a chunk, queues a write to it, and gives it back.
  std::byte* cycle(std::size_t bytes, const TimelinePtr& stream) {
    Chunk chunk = pool.take(bytes, *stream);
    std::byte* address = chunk.address;
    chunk.users.set_writer(stream);
    driver.zero(stream->handle(), address, 1);
    pool.give(std::move(chunk));
    return address;
  }

  Driver& driver = simulator_device().driver();
  Deferred deferred{driver};
  Pool pool{driver, deferred, simulator_device().cells(), "the test's device", 8 * mebibyte};
  TimelinePtr first = new_timeline(), second = new_timeline();
};

TEST(SizeClasses, WasteAtMostAnEighth) {
  for (std::size_t bytes = 0; bytes < std::size_t{1} << 52; bytes += bytes / 37 + 1) {
    const std::size_t capacity = Pool::capacity_for(bytes);
    ASSERT_GE(capacity, bytes);
    ASSERT_LE(capacity, bytes + std::max<std::size_t>(256, bytes / 8));
    ASSERT_EQ(capacity % 256, 0);
    ASSERT_EQ(Pool::capacity_for(capacity), capacity);
  }
}

TEST_F(PoolTest, ReusesAChunkOfUpToTwiceTheSize) {
  std::byte* address = cycle(10'000, first);
  EXPECT_NE(cycle(4000, first), address);
  const simulator::FailAllocations no_driver;
  EXPECT_EQ(cycle(10'200, first), address);
  EXPECT_EQ(cycle(5200, first), address);
}

TEST_F(PoolTest, VaryingLengthsAllocateAtMostTwiceForEachDoubling) {
  // 200 lengths over 7 doublings: rising, falling, and scattered.
  for (const std::size_t step : {1, 199, 77}) {
    pool.trim();
    const simulator::FailAllocations few(step == 77 ? 14 : 9);
    for (std::size_t i = 0; i < 200; ++i) {
      ASSERT_NO_THROW(cycle(2000 + i * step % 200 * 1270, first)) << "step " << step << ", length " << i;
    }
  }
}

TEST_F(PoolTest, LargerChunksWasteAtMostASixteenthOfTheDevice) {
  std::vector<Chunk> chunks(16);
  for (Chunk& chunk : chunks) chunk = pool.take(mebibyte / 4, *first);
  for (Chunk& chunk : chunks) pool.give(std::move(chunk));
  std::size_t taken = 0;
  for (Chunk& chunk : chunks) taken += (chunk = pool.take(mebibyte / 8, *first)).capacity;
  EXPECT_EQ(taken, 2 * mebibyte + 8 * mebibyte / 16);
  for (Chunk& chunk : chunks) pool.give(std::move(chunk));
}

TEST_F(PoolTest, DoesNotTieAStreamToABusyStranger) {
  const simulator::DelayStreams delay;
  std::byte* address = cycle(1000, first);
  EXPECT_NE(cycle(1000, second), address);
  driver.synchronize(first->handle());
  EXPECT_EQ(cycle(1000, new_timeline()), address);
}

TEST_F(PoolTest, KeepsAtMostHalfTheDeviceAndDropsTheOldest) {
  cycle(mebibyte / 4, first);
  for (std::size_t bytes = mebibyte; bytes <= 2 * mebibyte; bytes += mebibyte / 8) {
    cycle(bytes, first);
    EXPECT_LE(pool.kept_bytes(), 4 * mebibyte);
  }
  const simulator::FailAllocations no_driver;
  EXPECT_NE(cycle(2 * mebibyte, first), nullptr);
  EXPECT_ERROR(OutOfMemory, cycle(mebibyte / 4, first), "the test's device", "262144 bytes");
}

TEST_F(PoolTest, TrimsWhenMemoryRunsOutButOnlyAfterQueuedWork) {
  const simulator::DelayStreams delay;
  cycle(1000, first);
  const simulator::FailAllocations no_driver;
  EXPECT_ERROR(OutOfMemory, pool.take(5000, *second), "5000 bytes");
  EXPECT_EQ(pool.kept_bytes(), 0);
  EXPECT_TRUE(first->is_idle());
}

TEST_F(PoolTest, AnAbsurdRequestCostsNothingThatIsKept) {
  cycle(1000, first);
  EXPECT_ERROR(OutOfMemory, pool.take(SIZE_MAX, *first), "18446744073709551615");
  EXPECT_EQ(pool.kept_bytes(), 1024);
}

}  // namespace
}  // namespace fusevec::device
