// device/cuda/sort.cpp: which buffers a GPU's radix sort uses, and which bits it sorts by.

#include "mock_gpu/host_cub.hpp"
#include "runtime/device_access.hpp"
#include "support/harness.hpp"

namespace {

using namespace fv::test;
using fv::device::MemoryPtr;
using fv::device::sort_probe_threshold;
using fv::graph::Type;

class GpuSort : public testing::Test {
 protected:
  template <class T>
  MemoryPtr stored(const std::vector<T>& host) {
    MemoryPtr memory = stream.allocate(host.size() * sizeof(T));
    stream.upload(memory->address(), host.data(), memory->bytes());
    return memory;
  }

  template <class T>
  static bool holds(const MemoryPtr& memory, const std::vector<T>& host) {
    return std::memcmp(memory->address(), host.data(), host.size() * sizeof(T)) == 0;
  }

  /// Sorts the keys with their positions, and expects the stable order and untouched inputs but for spares.
  template <class Key, class Value = std::uint32_t>
  void expect_pairs_sorted(Type type, const std::vector<Key>& keys, bool spare_keys = false,
                           bool spare_values = false) {
    const std::vector<Value> positions =
        table(std::ssize(keys), [](Index i) { return static_cast<Value>(i); });
    std::vector<Value> order = positions;
    std::stable_sort(order.begin(), order.end(), [&](Value a, Value b) { return keys[a] < keys[b]; });

    const MemoryPtr key_memory = stored(keys), value_memory = stored(positions);
    cub_calls = {};
    const auto sorted =
        stream.sort({type, sizeof(Value), std::ssize(keys), key_memory->address(), value_memory->address(),
                     spare_keys ? key_memory : nullptr, spare_values ? value_memory : nullptr});
    EXPECT_TRUE(holds(sorted.keys, each([&](Value i) { return keys[i]; }, order)));
    EXPECT_TRUE(holds(sorted.values, order));
    EXPECT_TRUE(spare_keys || holds(key_memory, keys));
    EXPECT_TRUE(spare_values || holds(value_memory, positions));
    EXPECT_EQ(cub_calls.copies, spare_keys != spare_values ? 1 : 0);
    EXPECT_EQ(cub_calls.sort.stream, stream.handle());
    if (sizeof(Value) != 4 || spare_keys) return;
    const auto numbered = stream.sort({type, 4, std::ssize(keys), key_memory->address()});
    EXPECT_TRUE(holds(numbered.values, order));
    EXPECT_TRUE(holds(key_memory, keys));
  }

  /// Sorts enough keys to be probed: `base`, but for `odd` at a position that the sample misses.
  template <class Key>
  std::pair<int, int> bits_sorted(Type type, Key base, Key odd) {
    std::vector<Key> keys(sort_probe_threshold, base);
    keys[1] = odd;
    const MemoryPtr memory = stored(keys);
    cub_calls = {};
    const auto sorted = stream.sort({type, 0, std::ssize(keys), memory->address()});
    if (odd != base) std::swap(keys[1], odd < base ? keys.front() : keys.back());
    EXPECT_TRUE(holds(sorted.keys, keys));
    return {cub_calls.sort.begin_bit, cub_calls.sort.end_bit};
  }

  fv::device::Stream stream{fv::detail::DeviceAccess::get(fv::Device::cuda())};
  std::lock_guard<fv::device::StreamMutex> lock{stream.mutex()};
};

TEST_F(GpuSort, OverwritesOnlySparesWhicheverBufferEndsWithTheResult) {
  for (const bool spare_keys : {false, true}) {
    for (const bool spare_values : {false, true}) {
      expect_pairs_sorted(Type::U8, random_values<std::uint8_t>(1001, 1), spare_keys, spare_values);
      expect_pairs_sorted(Type::I32, random_values<int>(1001, 2), spare_keys, spare_values);
      EXPECT_TRUE(cub_calls.probe_strides.empty());
    }
  }
}

TEST_F(GpuSort, TellsCubEachKindOfKey) {
  expect_pairs_sorted(Type::U16, random_values<std::uint16_t>(300, 1));
  expect_pairs_sorted(Type::U32, random_values<std::uint32_t>(300, 2));
  expect_pairs_sorted(Type::I64, random_values<std::int64_t>(300, 3));
  expect_pairs_sorted<std::uint64_t, std::uint64_t>(Type::U64, random_values<std::uint64_t>(300, 4));
  expect_pairs_sorted(Type::F32, std::vector{0.0F, -2.0F, -0.0F, infinity32, -1.0F, 0.0F});
  expect_pairs_sorted(Type::F64, random_values<double>(300, 5));
}

TEST_F(GpuSort, SortsManyKeysByTheBitsThatVary) {
  EXPECT_EQ(bits_sorted(Type::I32, -0x1000, -0x1000 + 0x130), std::pair(4, 9));
  EXPECT_EQ(bits_sorted(Type::F32, -1.0F, -1.5F), std::pair(22, 23));
  EXPECT_EQ(bits_sorted(Type::F32, 1.0F, -1.0F), std::pair(31, 32));
  EXPECT_EQ(bits_sorted(Type::F32, 0.0F, -0.0F), std::pair(0, 0));
}

TEST_F(GpuSort, DoesNotReadAllKeysWhenTheSampleShowsNoPassCanBeSaved) {
  std::vector<std::uint8_t> keys = random_values<std::uint8_t>(sort_probe_threshold, 1);
  const MemoryPtr memory = stored(keys);
  cub_calls = {};
  const Meter meter;
  const auto sorted = stream.sort({Type::U8, 0, std::ssize(keys), memory->address()});
  const auto* first = reinterpret_cast<const std::uint8_t*>(sorted.keys->address());
  EXPECT_TRUE(std::is_sorted(first, first + keys.size()));
  EXPECT_THAT(cub_calls.probe_strides, testing::ElementsAre(testing::Gt(1)));
  EXPECT_EQ(meter.host_waits(), 1);
}

}  // namespace
