#include <gtest/gtest.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "device/cpu/sort.hpp"
#include "fusevec/errors.hpp"

namespace fusevec::device {
namespace {

using graph::Type;
using Words = std::vector<std::uint64_t>;

// Past the size from which the sort splits its input.
constexpr Index large = 140'001;

class HostMemory : public Memory {
 public:
  explicit HostMemory(std::size_t bytes) : Memory(new std::byte[bytes], bytes) {}
  ~HostMemory() override { delete[] address(); }
};

MemoryPtr allocate(std::size_t bytes) { return std::make_shared<HostMemory>(bytes); }

// The low `width` bytes of each word.
MemoryPtr pack(const Words& words, int width) {
  if (width == 0) return nullptr;
  MemoryPtr memory = allocate(words.size() * width);
  for (std::size_t i = 0; i < words.size(); ++i) std::memcpy(memory->address() + i * width, &words[i], width);
  return memory;
}

bool same(const MemoryPtr& a, const MemoryPtr& b) {
  if (!a || !b) return a == b;
  return a->bytes() == b->bytes() && std::memcmp(a->address(), b->address(), a->bytes()) == 0;
}

// Exact for every key type.
long double number(Type type, std::uint64_t word) {
  switch (type) {
    case Type::U8: return static_cast<std::uint8_t>(word);
    case Type::U16: return static_cast<std::uint16_t>(word);
    case Type::U32: return static_cast<std::uint32_t>(word);
    case Type::I32: return static_cast<std::int32_t>(word);
    case Type::I64: return static_cast<std::int64_t>(word);
    case Type::F32: return std::bit_cast<float>(static_cast<std::uint32_t>(word));
    case Type::F64: return std::bit_cast<double>(word);
    default: return word;
  }
}

std::uint64_t float_word(Type type, double value) {
  return type == Type::F32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<std::uint64_t>(value);
}

template <class Make>
Words make_keys(Type type, Index count, Make make) {
  std::mt19937_64 random(count);
  Words keys(count);
  for (Index i = 0; i < count; ++i) {
    keys[i] = make(i, random());
    if (std::isnan(number(type, keys[i])))
      keys[i] = float_word(type, std::numeric_limits<double>::quiet_NaN());
  }
  return keys;
}

// Compares with std::stable_sort, for each width of value and with every choice of spares.
void expect_stable_sort(Type type, const Words& keys) {
  const int key_bytes = graph::size_of(type);
  std::vector<long double> numbers;
  for (const std::uint64_t key : keys) numbers.push_back(number(type, key));
  Words positions(keys.size());
  std::iota(positions.begin(), positions.end(), 0);
  Words order = positions, sorted;
  std::stable_sort(order.begin(), order.end(), [&](std::uint64_t a, std::uint64_t b) {
    return std::isnan(numbers[b]) ? !std::isnan(numbers[a]) : numbers[a] < numbers[b];
  });
  for (const std::uint64_t position : order) sorted.push_back(keys[position]);

  for (int value_bytes = 0; value_bytes <= (type == Type::U64 ? 8 : 4); value_bytes += 4) {
    for (int spares = 0; spares < (value_bytes == 0 ? 2 : 4); ++spares) {
      SCOPED_TRACE(testing::Message() << keys.size() << " keys of " << graph::info(type).name
                                      << ", values of " << value_bytes << " bytes, spares " << spares);
      const MemoryPtr key_memory = pack(keys, key_bytes), value_memory = pack(positions, value_bytes);
      const SortRequest request{.key_type = type,
                                .value_bytes = value_bytes,
                                .count = static_cast<Index>(keys.size()),
                                .keys = key_memory->address(),
                                .values = value_memory ? value_memory->address() : nullptr,
                                .spare_keys = (spares & 1) != 0 ? key_memory : nullptr,
                                .spare_values = (spares & 2) != 0 ? value_memory : nullptr};
      const SortResult result = cpu::radix_sort(request, allocate);
      EXPECT_TRUE(same(result.keys, pack(sorted, key_bytes)));
      EXPECT_TRUE(same(result.values, pack(order, value_bytes)));
      EXPECT_TRUE(request.spare_keys || same(key_memory, pack(keys, key_bytes)));
      EXPECT_TRUE(request.spare_values || same(value_memory, pack(positions, value_bytes)));
    }
  }
}

constexpr std::array key_types{Type::U8,  Type::U16, Type::U32, Type::I32,
                               Type::U64, Type::I64, Type::F32, Type::F64};

TEST(CpuRadixSort, SortsRandomBitsOfEveryType) {
  for (const Type type : key_types) {
    for (const Index count : {Index{0}, Index{1}, Index{2}, Index{1000}, large}) {
      expect_stable_sort(type, make_keys(type, count, [](Index, std::uint64_t bits) { return bits; }));
    }
  }
}

TEST(CpuRadixSort, SkipsOnlyDigitsThatAreConstant) {
  for (const std::uint64_t mask : {0x0U, 0x3U, 0x3ffU, 0xf0'0000U, 0x8000'0101U}) {
    expect_stable_sort(Type::I32, make_keys(Type::I32, large, [&](Index, std::uint64_t bits) {
                         return (bits & mask) ^ 0x1234'5678U;
                       }));
  }
}

TEST(CpuRadixSort, WritesKeysAfreshFromTheCountsOfOneWideDigit) {
  const auto within = [](std::uint64_t mask, std::uint64_t rest) {
    return [=](Index, std::uint64_t bits) { return (bits & mask) ^ rest; };
  };
  expect_stable_sort(Type::I64, make_keys(Type::I64, large, within(0x7ffULL << 53, 5)));
  expect_stable_sort(Type::F32, make_keys(Type::F32, large, within(0x7ff00, 0xbf80'0000)));
  expect_stable_sort(Type::I32, make_keys(Type::I32, 4 * large, within(0x7f'ff80, 0x8000'0001)));
  // The sample misses the lowest bit that varies.
  expect_stable_sort(Type::U16, make_keys(Type::U16, large, [](Index i, std::uint64_t bits) {
                       return i == 1 ? 1 : bits & 0x3f0;
                     }));
}

TEST(CpuRadixSort, MovesTheValuesOfManyNarrowKeys) {
  constexpr Index count = (Index{1} << 22) + 5;
  std::vector<std::uint8_t> keys(count);
  std::vector<std::uint32_t> order;
  for (Index i = 0; i < count; ++i) keys[i] = i % 251;
  for (Index key = 0; key < 251; ++key) {
    for (Index i = key; i < count; i += 251) order.push_back(i);
  }
  const SortResult result = cpu::radix_sort({.key_type = Type::U8,
                                             .value_bytes = 4,
                                             .count = count,
                                             .keys = reinterpret_cast<std::byte*>(keys.data())},
                                            allocate);
  EXPECT_EQ(std::memcmp(result.values->address(), order.data(), 4 * count), 0);
}

TEST(CpuRadixSort, FindsOutliersThatItsSampleMisses) {
  // Each outlier also leaves nearly all keys in one piece, which is split again.
  expect_stable_sort(Type::U64, make_keys(Type::U64, large, [](Index i, std::uint64_t bits) {
                       return i > 0 && i < 5 ? std::uint64_t{1} << (15 * i) : bits % 200;
                     }));
  expect_stable_sort(Type::U32, make_keys(Type::U32, large, [](Index i, std::uint64_t bits) {
                       return i == 1 ? 1U << 31 : bits % 200;
                     }));
}

TEST(CpuRadixSort, KeepsTheOrderOfZerosAndPutsNanLast) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  constexpr std::array special{-0.0, -1.0, 0.0, 1e-44, -1e-44, 2.5, infinity, -infinity, nan};
  for (const Type type : {Type::F32, Type::F64}) {
    for (const std::size_t used : {std::size_t{2}, special.size()}) {
      for (const Index count : {Index{100}, large}) {
        expect_stable_sort(type, make_keys(type, count, [&](Index, std::uint64_t bits) {
                             return float_word(type, special[bits % used]);
                           }));
      }
    }
  }
}

TEST(CpuRadixSort, GivesTheSameResultOnAnyNumberOfThreads) {
  const Words keys = make_keys(Type::U32, 2 * large, [](Index, std::uint64_t bits) { return bits % 5000; });
  for (const int threads : {1, 7}) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_arena(threads).execute([&] { expect_stable_sort(Type::U32, keys); });
  }
}

TEST(CpuRadixSort, LeavesItsSpareAloneWhenAnAllocationFails) {
  const Words keys = make_keys(Type::U32, 1000, [](Index, std::uint64_t bits) { return bits; });
  const MemoryPtr spare = pack(keys, 4), values = pack(keys, 4);
  const SortRequest request{Type::U32, 4, 1000, spare->address(), values->address(), spare, nullptr};
  for (int granted = 0; granted < 3; ++granted) {
    int left = granted;
    const auto scarce = [&](std::size_t bytes) {
      return left-- > 0 ? allocate(bytes) : throw OutOfMemory("full");
    };
    EXPECT_THROW(cpu::radix_sort(request, scarce), OutOfMemory);
    EXPECT_TRUE(same(spare, values));
  }
}

}  // namespace
}  // namespace fusevec::device
