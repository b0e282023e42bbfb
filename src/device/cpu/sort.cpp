// Large ranges are split by their highest varying digit, in parallel, until the pieces fit a core's cache.
// A piece of varied keys alone then goes to vqsort, and any other is sorted digit by digit from the lowest.
// Where one wide digit holds all that varies, integer keys are not moved, but written afresh from its counts.

#include "device/cpu/sort.hpp"

// Highway 1.0.3 needs this to compile for a processor that has both AVX-512 and AVX-VNNI.
#define HWY_WANT_AVX3_DL
#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>
#include <utility>
#include <vector>

#include "device/cpu/threads.hpp"
#include "jit/host_machine.hpp"
#include "support/parallel.hpp"

namespace fusevec::device::cpu {
namespace {

constexpr int digit_bits = 8;
constexpr int widest_moved_digit = 11, widest_counted_digit = 16;
constexpr Index piece_limit = Index{1} << 17;
constexpr Index min_chunk = Index{1} << 15;
constexpr int chunks_per_thread = 4;
constexpr Index sample_size = 64;
constexpr int most_plain_passes = 2;  // vqsort is slower on keys that repeat so much
// A whole line ahead would have each stream hold two lines of the cache all the time.
constexpr int writes_ahead = 4;
constexpr int reads_ahead = 512;
constexpr int line_bytes = 64;

/// The elements may lie past the end.
template <bool ToWrite = false, class T>
void prefetch_at(const T* elements, Index first, Index count = 1) {
  const auto address = reinterpret_cast<std::uintptr_t>(elements) + first * sizeof(T);
  for (std::size_t byte = 0; byte < count * sizeof(T); byte += line_bytes)
    __builtin_prefetch(reinterpret_cast<const void*>(address + byte), ToWrite);
}

struct Digit {
  int shift = 0, bits = digit_bits;

  Index values() const { return Index{1} << bits; }
  std::uint64_t mask() const { return static_cast<std::uint64_t>(values() - 1) << shift; }
  bool operator==(const Digit&) const = default;
};

/// Nearly equal shares of `count` positions.
struct Shares {
  Index count, number;

  Index start(Index chunk) const { return count / number * chunk + std::min(chunk, count % number); }
  Index size(Index chunk) const { return start(chunk + 1) - start(chunk); }
};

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
  static Index digit(Bits key, Digit which) { return (rank(key) >> which.shift) & (which.values() - 1); }
};

struct NoValue {};

// Until Highway had a target for it, vqsort partitioned 32-bit keys by an instruction that takes AMD's
// AVX-512 over a hundred cycles.
template <class Bits>
bool suits_vqsort() {
#ifdef HWY_AVX3_ZEN4
  return true;
#else
  static const bool is_slow = jit::is_amd() && (hwy::SupportedTargets() & HWY_AVX3) != 0;
  return sizeof(Bits) != 4 || !is_slow;
#endif
}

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
    Split split(from.keys, count);
    if (!Order::is_float && split.is_last) return sort_by_counts(from, to, result, split);
    split.template move<true>(from, to);
    if (split.is_last && to.keys == result.keys) return;
    for_each_index(split.ends.size(), [&](Index digit) {
      const Index begin = digit == 0 ? 0 : split.ends[digit - 1], size = split.ends[digit] - begin;
      if (split.is_last) return copy(to + begin, result + begin, size);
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

  static Bits sampled_bits(const Bits* keys, Index count) {
    return varying_bits(keys, count, keys[0], (count / sample_size) | 1);
  }

  /// Calls `visit(i, digit)` for each key in turn, and gives the bits in which they differ from `first`.
  /// It asks memory for the `values` too, if there are any.
  template <class Visit>
  static Bits for_each_digit(const Bits* keys, const Value* values, Index count, Digit digit, Bits first,
                             Visit visit) {
    Bits varying = 0;
    const auto digit_at = [&](Index i) {
      varying |= Order::rank(keys[i]) ^ Order::rank(first);
      return static_cast<std::uint16_t>(Order::digit(keys[i], digit));
    };
    // A block's digits are found in vectors.
    constexpr Index block = 64, run = 16;
    std::array<std::uint16_t, block> digits;
    Index begin = 0;
    for (; begin + block <= count; begin += block) {
      for (Index k = 0; k < block; ++k) digits[k] = digit_at(begin + k);
      for (Index start = 0; start < block; start += run) {
        prefetch_at(keys, begin + start + reads_ahead, run);
        if constexpr (pairs) {
          if (values != nullptr) prefetch_at(values, begin + start + reads_ahead, run);
        }
#pragma GCC unroll 16
        for (Index k = start; k < start + run; ++k) visit(begin + k, digits[k]);
      }
    }
    for (; begin < count; ++begin) visit(begin, digit_at(begin));
    return varying;
  }

  static Bits count_digits(const Bits* keys, Index count, Bits first, Digit digit, Index* counts) {
    return for_each_digit(keys, nullptr, count, digit, first, [=](Index, int own) { ++counts[own]; });
  }

  // The hardware cannot prefetch for this many streams of writes.
  template <bool Prefetch, class T>
  static void put(T* place, T value) {
    *place = value;
    if constexpr (Prefetch) prefetch_at<true>(place, writes_ahead);
  }

  template <bool Prefetch, bool Keys = true>
  static void distribute(Columns from, Columns to, Index count, Digit digit, Index* next) {
    for_each_digit(from.keys, from.values, count, digit, 0, [=](Index i, int own) {
      const Index place = next[own]++;
      if constexpr (Keys) put<Prefetch>(to.keys + place, from.keys[i]);
      if constexpr (pairs) put<Prefetch>(to.values + place, from.value(i));
    });
  }

  /// Where the keys go by their highest varying digit.
  struct Split {
    Split(const Bits* keys, Index count) {
      // A sample nearly always finds the digit; counting tells whether it has.
      Bits varying = sampled_bits(keys, count);
      do {
        digit = top_digit(varying, count);
        const Index most =
            Index{support::thread_count()} * (digit.bits > widest_moved_digit ? 1 : chunks_per_thread);
        chunks = {count, std::min(most, count / std::max(min_chunk, digit.values()))};
        next.assign(chunks.number, {});
        std::vector<Bits> chunk_bits(chunks.number);
        for_each_index(chunks.number, [&](Index chunk) {
          next[chunk].resize(digit.values());
          chunk_bits[chunk] = count_digits(keys + chunks.start(chunk), chunks.size(chunk), keys[0], digit,
                                           next[chunk].data());
        });
        for (const Bits bits : chunk_bits) varying |= bits;
      } while (digit != top_digit(varying, count));
      is_last = (varying & ~digit.mask()) == 0;

      ends.resize(digit.values());
      for (Index value = 0, position = 0; value < digit.values(); ends[value++] = position) {
        for (std::vector<Index>& own : next) position += std::exchange(own[value], position);
      }
    }

    static Digit top_digit(Bits varying, Index count) {
      const int end = std::bit_width(varying), begin = std::min(std::countr_zero(varying), end);
      const bool only_counts = !pairs && !Order::is_float && count >= Index{8} << widest_counted_digit;
      if (end - begin <= (only_counts ? widest_counted_digit : widest_moved_digit))
        return {begin, end - begin};
      return {end - digit_bits};
    }

    template <bool Keys>
    void move(Columns from, Columns to) {
      for_each_index(chunks.number, [&](Index chunk) {
        distribute<true, Keys>(from + chunks.start(chunk), to, chunks.size(chunk), digit, next[chunk].data());
      });
    }

    Digit digit;
    bool is_last = false;
    Shares chunks{};
    std::vector<std::vector<Index>> next;  // for each chunk, where each value of the digit goes
    std::vector<Index> ends;
  };

  static void sort_by_counts(Columns from, Columns to, Columns result, Split& split) {
    const Shares& chunks = split.chunks;
    const std::uint64_t common = Order::rank(from.keys[0]) & ~split.digit.mask();
    if constexpr (pairs) split.template move<false>(from, to);
    for_each_index(chunks.number, [&](Index chunk) {
      const Index end = chunks.start(chunk + 1);
      Index at = chunks.start(chunk);
      if (pairs && to.values != result.values) std::copy(to.values + at, to.values + end, result.values + at);
      for (std::uint64_t value = std::ranges::upper_bound(split.ends, at) - split.ends.begin(); at < end;
           ++value) {
        const Index stop = std::min(end, split.ends[value]);
        std::fill(result.keys + std::exchange(at, stop), result.keys + stop,
                  Order::key(static_cast<Bits>(common | value << split.digit.shift)));
      }
    });
  }

  /// The lowest bit of each digit that a sort from the lowest must take, and how many those are.
  static std::pair<std::array<int, sizeof(Bits)>, int> digits_of(std::uint64_t varying) {
    std::array<int, sizeof(Bits)> shifts{};
    int count = 0;
    for (; varying != 0; varying &= ~Digit{shifts[count++]}.mask()) shifts[count] = std::countr_zero(varying);
    return {shifts, count};
  }

  static void sort_piece(Columns from, Columns result, Columns scratch, Index count) {
    copy(from, result, count);
    if (count < 2) return;

    if constexpr (!pairs && sizeof(Bits) > most_plain_passes) {
      // Equal keys can be told apart only if one is -0.
      if (suits_vqsort<Bits>() && digits_of(sampled_bits(result.keys, count)).second > most_plain_passes &&
          (!Order::is_float || std::count(result.keys, result.keys + count, Order::sign) == 0))
        return sort_unstably(result.keys, count);
    }
    const auto [shifts, passes] = digits_of(varying_bits(result.keys, count, result.keys[0]));
    if (passes == 0) return;

    // With the piece in both buffers, both are cached, and the passes can start so as to end in `result`.
    copy(result, scratch, count);
    if (passes % 2 == 1) std::swap(result, scratch);
    for (int pass = 0; pass < passes; ++pass) {
      std::array<Index, 1 << digit_bits> next{};
      count_digits(result.keys, count, 0, {shifts[pass]}, next.data());
      Index position = 0;
      for (Index& entry : next) position += std::exchange(entry, position);
      distribute<false>(result, scratch, count, {shifts[pass]}, next.data());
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
