// Large ranges are split by their highest varying digit, in parallel, until the pieces fit a core's cache.
// A piece of varied keys alone then goes to vqsort, and any other is sorted digit by digit from the lowest.

#include "device/cpu/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>
#include <utility>
#include <vector>

#include "device/cpu/threads.hpp"
#include "support/parallel.hpp"

namespace fusevec::device::cpu {
namespace {

constexpr int digit_bits = 8;
constexpr int digit_values = 1 << digit_bits;
constexpr Index piece_limit = Index{1} << 17;
constexpr Index min_chunk = Index{1} << 15;
constexpr int chunks_per_thread = 4;
constexpr Index sample_size = 64;
constexpr int most_plain_passes = 2;  // vqsort is slower on keys that repeat so much
constexpr int cache_line = 64;

using Counts = std::array<Index, digit_values>;

// Maps the bits of a key to an unsigned number with the same order.
template <class Key, class KeyBits>
struct Order {
  using Bits = KeyBits;
  static constexpr bool is_float = std::is_floating_point_v<Key>;
  static constexpr int top = 8 * sizeof(Bits) - 1;
  static constexpr Bits sign = std::is_signed_v<Key> ? Bits{1} << top : 0;

  static Bits rank(Bits key) {
    if constexpr (is_float) return key >> top != 0 ? sign - (key ^ sign) : key ^ sign;
    return key ^ sign;
  }
  // The inverse, but for -0.
  static Bits key(Bits rank) {
    if constexpr (is_float) return rank >> top != 0 ? rank ^ sign : (sign - rank) ^ sign;
    return rank ^ sign;
  }
  static unsigned digit(Bits key, int shift) { return (rank(key) >> shift) % digit_values; }
};

struct NoValue {};

template <class Order, class Value>
class Sorter {
 public:
  using Bits = typename Order::Bits;
  static constexpr bool pairs = !std::is_same_v<Value, NoValue>;

  struct Columns {
    Bits* keys;
    Value* values;  // null for the positions, from `first` on
    Index first = 0;

    Columns operator+(Index offset) const {
      return {keys + offset, values != nullptr ? values + offset : nullptr, first + offset};
    }
    Value value(Index i) const { return values != nullptr ? values[i] : static_cast<Value>(first + i); }
  };

  // `from` is only read, unless it is also `result` or `scratch`.
  static void sort(Columns from, Columns result, Columns scratch, Index count) {
    if (count <= piece_limit) return sort_piece(from, result, scratch, count);
    const Columns to = from.keys == result.keys ? scratch : result;
    Counts ends;
    const bool more_digits = split(from, to, count, ends);
    if (!more_digits && to.keys == result.keys) return;
    for_each_index(digit_values, [&](Index digit) {
      const Index begin = digit == 0 ? 0 : ends[digit - 1], size = ends[digit] - begin;
      if (!more_digits) return copy(to + begin, result + begin, size);
      sort(to + begin, result + begin, scratch + begin, size);
    });
  }

 private:
  static void copy(Columns from, Columns to, Index count) {
    if (from.keys == to.keys) return;
    std::copy_n(from.keys, count, to.keys);
    if constexpr (pairs) {
      for (Index i = 0; i < count; ++i) to.values[i] = from.value(i);
    }
  }

  static Bits varying_bits(const Bits* keys, Index count, Bits first, Index stride = 1) {
    Bits bits = 0;
    for (Index i = 0; i < count; i += stride) bits |= Order::rank(keys[i]) ^ Order::rank(first);
    return bits;
  }

  static int top_digit_shift(Bits varying) {
    return std::max(static_cast<int>(std::bit_width(varying)) - digit_bits, 0);
  }

  // Also returns the varying bits, which are nearly free here.
  static Bits count_digits(const Bits* keys, Index count, Bits first, int shift, Counts& counts) {
    counts.fill(0);
    Bits bits = 0;
    for (Index i = 0; i < count; ++i) {
      const Bits key = keys[i];
      bits |= Order::rank(key) ^ Order::rank(first);
      ++counts[Order::digit(key, shift)];
    }
    return bits;
  }

  // The hardware cannot prefetch for this many streams of writes.
  template <bool Prefetch>
  static void distribute(Columns from, Columns to, Index count, int shift, Counts next) {
    const auto prefetch = [](const void* written) {
      const auto line = reinterpret_cast<std::uintptr_t>(written) + cache_line;
      if constexpr (Prefetch) __builtin_prefetch(reinterpret_cast<const void*>(line), 1);
    };
    for (Index i = 0; i < count; ++i) {
      const Bits key = from.keys[i];
      const Index position = next[Order::digit(key, shift)]++;
      to.keys[position] = key;
      prefetch(to.keys + position);
      if constexpr (pairs) {
        to.values[position] = from.value(i);
        prefetch(to.values + position);
      }
    }
  }

  // Orders by the highest varying digit, and says where each of its values ends and whether lower bits vary.
  static bool split(Columns from, Columns to, Index count, Counts& ends) {
    const Index chunks =
        std::min<Index>(count / min_chunk, chunks_per_thread * Index{support::thread_count()});
    const auto start = [&](Index chunk) { return count / chunks * chunk + std::min(chunk, count % chunks); };
    std::vector<Counts> counts(chunks);
    std::vector<Bits> chunk_bits(chunks);

    // A sample nearly always finds the digit; counting tells whether it has.
    Bits varying = varying_bits(from.keys, count, from.keys[0], (count / sample_size) | 1);
    int shift = 0;
    do {
      shift = top_digit_shift(varying);
      for_each_index(chunks, [&](Index chunk) {
        chunk_bits[chunk] = count_digits(from.keys + start(chunk), start(chunk + 1) - start(chunk),
                                         from.keys[0], shift, counts[chunk]);
      });
      for (const Bits bits : chunk_bits) varying |= bits;
    } while (shift != top_digit_shift(varying));

    Index position = 0;
    for (int digit = 0; digit < digit_values; ++digit) {
      for (Counts& next : counts) position += std::exchange(next[digit], position);
      ends[digit] = position;
    }
    for_each_index(chunks, [&](Index chunk) {
      distribute<true>(from + start(chunk), to, start(chunk + 1) - start(chunk), shift, counts[chunk]);
    });
    return std::countr_zero(varying) < shift;
  }

  static void sort_piece(Columns from, Columns result, Columns scratch, Index count) {
    copy(from, result, count);
    if (count < 2) return;

    std::array<int, sizeof(Bits)> shifts{};
    int passes = 0;
    for (std::uint64_t bits = varying_bits(result.keys, count, result.keys[0]); bits != 0; ++passes) {
      shifts[passes] = std::countr_zero(bits);
      bits &= ~(std::uint64_t{digit_values - 1} << shifts[passes]);
    }
    if (passes == 0) return;
    if constexpr (!pairs && sizeof(Bits) > most_plain_passes) {
      // Equal keys can be told apart only if one is -0.
      if (passes > most_plain_passes &&
          (!Order::is_float || std::count(result.keys, result.keys + count, Order::sign) == 0))
        return sort_unstably(result.keys, count);
    }

    // With the piece in both buffers, both are cached, and the passes can start so as to end in `result`.
    copy(result, scratch, count);
    if (passes % 2 == 1) std::swap(result, scratch);
    for (int pass = 0; pass < passes; ++pass) {
      Counts next;
      count_digits(result.keys, count, 0, shifts[pass], next);
      Index position = 0;
      for (Index& entry : next) position += std::exchange(entry, position);
      distribute<false>(result, scratch, count, shifts[pass], next);
      std::swap(result, scratch);
    }
  }

  static void sort_unstably(Bits* keys, Index count) {
    if constexpr (Order::sign != 0) std::transform(keys, keys + count, keys, Order::rank);
    hwy::Sorter()(keys, count, hwy::SortAscending());
    if constexpr (Order::sign != 0) std::transform(keys, keys + count, keys, Order::key);
  }
};

struct Buffers {
  const SortRequest& request;
  const SortResult& result;
  const SortResult& scratch;
};

template <class Order, class Value>
void sort_typed(const Buffers& buffers) {
  using Sort = Sorter<Order, Value>;
  const auto columns = [](const std::byte* keys, const std::byte* values) {
    return typename Sort::Columns{reinterpret_cast<typename Order::Bits*>(const_cast<std::byte*>(keys)),
                                  reinterpret_cast<Value*>(const_cast<std::byte*>(values))};
  };
  const auto owned = [&](const SortResult& memory) {
    return columns(memory.keys->address(), Sort::pairs ? memory.values->address() : nullptr);
  };
  Sort::sort(columns(buffers.request.keys, buffers.request.values), owned(buffers.result),
             owned(buffers.scratch), buffers.request.count);
}

template <class Key, class Bits = Key>
void sort_keyed(const Buffers& buffers) {
  if constexpr (std::is_same_v<Key, std::uint64_t>) {
    if (buffers.request.value_bytes == 8) return sort_typed<Order<Key, Bits>, std::uint64_t>(buffers);
  }
  if (buffers.request.value_bytes == 0) return sort_typed<Order<Key, Bits>, NoValue>(buffers);
  sort_typed<Order<Key, Bits>, std::uint32_t>(buffers);
}

}  // namespace

SortResult radix_sort(SortRequest request, const std::function<MemoryPtr(std::size_t)>& allocate) {
  const auto complete = [&](SortResult memory) {
    const auto count = static_cast<std::size_t>(request.count);
    if (!memory.keys) memory.keys = allocate(count * graph::size_of(request.key_type));
    if (!memory.values && request.value_bytes > 0) memory.values = allocate(count * request.value_bytes);
    return memory;
  };
  SortResult result = complete({});
  if (request.count == 0) return result;
  const SortResult scratch = complete({request.spare_keys, request.spare_values});

  const Buffers buffers{request, result, scratch};
  switch (request.key_type) {
    case graph::Type::U8: sort_keyed<std::uint8_t>(buffers); break;
    case graph::Type::U16: sort_keyed<std::uint16_t>(buffers); break;
    case graph::Type::U32: sort_keyed<std::uint32_t>(buffers); break;
    case graph::Type::I32: sort_keyed<std::int32_t, std::uint32_t>(buffers); break;
    case graph::Type::F32: sort_keyed<float, std::uint32_t>(buffers); break;
    case graph::Type::I64: sort_keyed<std::int64_t, std::uint64_t>(buffers); break;
    case graph::Type::F64: sort_keyed<double, std::uint64_t>(buffers); break;
    default: sort_keyed<std::uint64_t>(buffers); break;
  }
  return result;
}

}  // namespace fusevec::device::cpu
