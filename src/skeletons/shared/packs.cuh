// What generated structs are made of. A pack is the `Width` consecutive elements that one thread handles
// together; `Edge` packs may be cut short to `count` elements, or lack a neighbour.
// A function whose name starts with "rarely" is off the path of a whole tile, so the cost check skips it.

namespace fv {

// The start of every kernel's arguments.
struct Services {
  FaultChannel faults;
  u32* counters;
  u8* boards;
  u8* partials;  // a total for each block, part or chunk
  u64 epoch;
  u8* scratch;  // whatever else the skeleton's `Grid` has asked for
  u64 parts;    // on a GPU: that a reduction totals apart, or the logarithm of a line's threads
};

// Calls `step(0)` to `step(End - 1)`. NVRTC may leave a loop rolled whatever a pragma says, and the arrays
// that it indexes then move from registers to local memory.
template <int End, int I = 0, class Step>
FV_INLINE void unrolled(Step step) {
  if constexpr (I < End) {
    step(I);
    unrolled<End, I + 1>(step);
  }
}

// Reads memory that this kernel does not write. A GPU that is told so can move the load past stores.
template <class T>
FV_INLINE T fetch(const T* from) {
#ifdef __CUDA_ARCH__
  if constexpr (same_type<T, f16> || same_type<T, bf16>) {
    return {__ldg(&from->bits)};
  } else if constexpr (same_type<T, c64> || same_type<T, c128>) {
    return {__ldg(&from->re), __ldg(&from->im)};
  } else {
    return __ldg(from);
  }
#else
  return *from;
#endif
}

#ifdef FV_CPU
template <class T, int Width>
constexpr int pack_alignment = alignof(T);
#else
template <class T, int Width>
constexpr int pack_alignment = sizeof(T) * Width < 16 ? sizeof(T) * Width : 16;
#endif

template <class T, int Width>
struct alignas(pack_alignment<T, Width>) Pack {
  T at[Width];

  template <bool Edge, bool Aligned>
  FV_INLINE void load(const T* from, int count) {
#ifndef FV_CPU
    if constexpr (!Edge && Aligned) {
      *this = *reinterpret_cast<const Pack*>(from);
      return;
    }
#endif
    // Repeating the last element makes it its own next neighbour.
#pragma unroll
    for (int j = 0; j < Width; ++j) at[j] = from[Edge ? smaller(j, count - 1) : j];
  }

  template <bool Edge>
  FV_INLINE void store(T* to, int count) const {
#ifndef FV_CPU
    if constexpr (!Edge) {
      *reinterpret_cast<Pack*>(to) = *this;
      return;
    }
#endif
#pragma unroll
    for (int j = 0; j < Width; ++j) {
      if (!Edge || j < count) to[j] = at[j];
    }
  }

  // Left to itself, NVRTC splits some 16-byte stores to global memory into four.
  template <bool Edge>
  FV_INLINE void store_result(T* to, int count) const {
#ifdef __CUDA_ARCH__
    if constexpr (!Edge && sizeof(Pack) % 16 == 0) {
      u32 words[sizeof(Pack) / 4];
      copy_bytes(words, at, sizeof words);
      unrolled<sizeof(Pack) / 16>([&](int i) FV_LAMBDA {
        const u32* four = words + 4 * i;
        asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(reinterpret_cast<u32*>(to) + 4 * i),
                     "r"(four[0]), "r"(four[1]), "r"(four[2]), "r"(four[3])
                     : "memory");
      });
      return;
    }
#endif
    store<Edge>(to, count);
  }
};

// Whether the elements from `begin` to `end` all exist, and have the neighbours that the kernel reads.
template <class Fused>
FV_INLINE bool is_interior(const Fused& fused, i64 begin, i64 end) {
  return (!Fused::reads_previous || begin > 0) && end + Fused::reads_next <= fused.length;
}

// Lets NVRTC drop the tests for an array's first element.
template <class Fused>
FV_INLINE void assume_interior([[maybe_unused]] i64 first) {
#ifdef __CUDA_ARCH__
  if constexpr (Fused::reads_previous) __builtin_assume(first > 0);
#endif
}

template <class Fused>
FV_INLINE int pack_count(const Fused& fused, i64 first) {
  return int(larger<i64>(0, smaller<i64>(Fused::width, fused.length - first)));
}

// Computes a loaded pack into `outputs`, and gives what it adds to the reductions.
template <bool Edge, class Fused>
FV_INLINE typename Fused::Total compute_pack(Fused& fused, const typename Fused::Inputs& inputs,
                                             typename Fused::Outputs& outputs, i64 first, int count) {
  typename Fused::Total total;
  if constexpr (Fused::lock_step && !Edge) {
    total = fused.whole_pack(inputs, outputs, first);
  } else if constexpr (Fused::lock_step) {
    total = fused.no_total();
    for (int j = 0; j < count; ++j) total = fused.combine(total, fused.element(inputs, outputs, first, j));
  } else {
    total = fused.element(inputs, outputs, first, 0);
    unrolled<Fused::width, 1>([&](int j) FV_LAMBDA {
      if (!Edge || j < count) total = fused.combine(total, fused.element(inputs, outputs, first, j));
    });
  }
  return total;
}

// A loop that has run out of steps stops those that have not begun, unless its limit is too low to be a wait.
FV_INLINE void halt(FaultChannel channel, i64 max_steps) {
  if (max_steps > 1024) static_cast<volatile u64*>(channel.claim)[1] = channel.serial;
}

FV_INLINE bool is_halted(FaultChannel channel) {
#ifdef __CUDA_ARCH__
  // From the multiprocessor's own cache. If that is stale, one of its own loops will halt it.
  u64 halted;
  asm volatile("ld.global.ca.u64 %0, [%1];" : "=l"(halted) : "l"(channel.claim + 1));
  return halted == channel.serial;
#else
  return static_cast<volatile u64*>(channel.claim)[1] == channel.serial;
#endif
}

// On a GPU an element with a fault only raises `fused.suspect`, as a call there would cost registers and part
// the loads. This finds it again among a thread's packs, before anything can have overwritten their inputs.
template <class Fused>
FV_INLINE void rarely_report(Fused& fused, i64 first, int stride, int packs) {
  if constexpr (Fused::defers_faults) {
    if (!fused.suspect) return;
    fused.suspect = false;
#pragma unroll 1
    for (; packs > 0; --packs, first += stride) {
#pragma unroll 1
      for (int j = 0; j < pack_count(fused, first); ++j) fused.report_faults(first, j);
    }
  }
}

// Remembers the last segment found, so that rising positions cost about one comparison each.
struct SegmentCursor {
  i64 segment = -1, begin = 0, end = 0;

  template <class T>
  FV_INLINE i64 seek(const T* offsets, i64 count, i64 position) {
    if (position >= begin && position < end) return segment;
    if (count <= 0) return 0;

    // Gallop from the last segment, or at first from where even segments would put the position.
    if (segment < 0) segment = convert<i64>(f32(position) / f32(offsets[count - 1]) * f32(count - 1));
    i64 low = larger<i64>(0, smaller(segment, count - 1)), high = low + 1;
    if (i64(offsets[low]) <= position) {
      for (i64 step = 1; high < count && i64(offsets[high]) <= position; step *= 2) {
        low = high;
        high = smaller(high + step, count);
      }
    } else {
      for (i64 step = 1; low > 0 && i64(offsets[low]) > position; step *= 2) {
        high = low;
        low = larger<i64>(low - step, 0);
      }
    }
    while (high - low > 1) {
      const i64 middle = (low + high) >> 1;
      const bool reached = i64(offsets[middle]) <= position;
      low = reached ? middle : low;
      high = reached ? high : middle;
    }

    begin = low > 0 ? i64(offsets[low]) : lowest<i64>;
    end = high < count ? i64(offsets[high]) : highest<i64>;
    return segment = low;
  }
};

}  // namespace fv
