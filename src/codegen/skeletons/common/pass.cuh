// What generated passes are made of. A row is the `Width` consecutive elements that one thread handles
// together; `Edge` rows may be cut short to `count` elements, or lack a neighbour.

namespace fv {

// The start of every kernel's arguments.
struct Services {
  FaultChannel faults;
  u32* counters;
  u8* boards;
  u8* partials;
  u64 epoch;
};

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
};

// Whether the elements from `begin` to `end` all exist, and have the neighbours that the pass reads.
template <class Pass>
FV_INLINE bool is_interior(const Pass& pass, i64 begin, i64 end) {
  return begin >= Pass::reads_previous && end + Pass::reads_next <= pass.length;
}

template <class Pass>
FV_INLINE int row_count(const Pass& pass, i64 first) {
  return int(larger<i64>(0, smaller<i64>(Pass::width, pass.length - first)));
}

// Computes and stores a loaded row, and gives what it adds to the reductions.
template <bool Edge, class Pass>
FV_INLINE typename Pass::Total run_row(Pass& pass, const typename Pass::Inputs& inputs, i64 first, int count,
                                       typename Pass::Outputs outputs = {}) {
  typename Pass::Total total;
  if constexpr (Pass::lock_step && !Edge) {
    total = pass.whole_row(inputs, outputs, first);
  } else if constexpr (Pass::lock_step) {
    total = pass.no_total();
    for (int j = 0; j < count; ++j) total = pass.combine(total, pass.element(inputs, outputs, first, j));
  } else {
    total = pass.element(inputs, outputs, first, 0);
#pragma unroll
    for (int j = 1; j < Pass::width; ++j) {
      if (!Edge || j < count) total = pass.combine(total, pass.element(inputs, outputs, first, j));
    }
  }
  pass.template store<Edge>(outputs, first, count);
  return total;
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
