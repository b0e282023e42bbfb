// Loops over a chunk's rows in the forms that compilers vectorise. What would keep a loop scalar, such as
// scatters and reports of faults, a pass leaves in its `Effects` and applies after each block of lanes.
// Local structs are not const here, because g++ would then keep them in memory.

#ifdef __clang__
#define FV_NO_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#else
#define FV_NO_OVERLAP _Pragma("GCC ivdep")
#endif
#if FV_INDEPENDENT
#define FV_VECTORISE FV_NO_OVERLAP
#else
#define FV_VECTORISE
#endif

namespace fv {

template <bool Value>
struct Flag {
  static constexpr bool value = Value;
};

// How many elements ahead a loop asks for its input, so that memory works while the loop computes.
constexpr int prefetch_distance = 512;

template <class T>
FV_INLINE void prefetch(const T* elements, int count) {
  for (int byte = 0; byte < count * int(sizeof(T)); byte += 64) {
    __builtin_prefetch(reinterpret_cast<const u8*>(elements) + byte, 0, 2);
  }
}

// Calls `visit(i, turn)` for each i below `count` whose flag is 1, with no branch on any one flag.
template <class Visit>
FV_INLINE void for_each_set(const u8* flags, int count, Visit visit) {
  for (int first = 0; first < count; first += 64) {
    u64 bits = 0;
    for (int byte = 0; byte < 64; byte += 8) {
      u64 eight;
      copy_bytes(&eight, flags + first + byte, 8);
      bits |= eight * 0x0102040810204080ULL >> 56 << byte;
    }
    if (count - first < 64) bits &= (1ULL << (count - first)) - 1;
    if (bits == ~0ULL) {
      for (int i = first; i < first + 64; i += 4) {
#pragma GCC unroll 4
        for (int j = 0; j < 4; ++j) visit(i + j, j);
      }
    } else {
      for (; bits != 0; bits &= bits - 1) visit(first + __builtin_ctzll(bits), 0);
    }
  }
}

FV_INLINE void report_all(const FaultChannel& faults, const u64* codes, const i64* values, i64 first,
                          int count) {
  u64 any = 0;
  for (int i = 0; i < count; ++i) any |= codes[i];
  if (any == 0) return;
  int i = 0;
  while (codes[i] == 0) ++i;
  report(faults, codes[i], values[i], first + i);
}

// Calls `edge(first, count)` on the rows at the array's ends, and `interior(begin, end)` on those between.
template <class Pass, class Edge, class Interior>
FV_INLINE void split_rows(const Pass& pass, i64 begin, i64 end, Edge edge, Interior interior) {
  constexpr int width = Pass::width;
  if constexpr (!Pass::reads_previous && !Pass::reads_next && width == 1) {
    interior(begin, end);
  } else {
    const i64 interior_end = smaller(end, (pass.length - Pass::reads_next) / width * width);
    while (begin < end) {
      if (begin >= Pass::reads_previous && begin < interior_end) {
        interior(begin, interior_end);
        begin = interior_end;
      } else {
        edge(begin, row_count(pass, begin));
        begin += width;
      }
    }
  }
}

// Folds the first `count` lanes pairwise, which keeps their order and vectorises.
template <class Pass, class Lanes>
FV_INLINE typename Pass::Total fold_lanes(Pass& pass, Lanes& lanes, int count) {
#pragma GCC unroll 1
  for (; count > 1; count = (count + 1) / 2) {
    FV_NO_OVERLAP
    for (int i = 0; i < count / 2; ++i) lanes.set(i, pass.combine(lanes.get(2 * i), lanes.get(2 * i + 1)));
    if (count % 2 != 0) lanes.set(count / 2, lanes.get(count - 1));
  }
  return lanes.get(0);
}

// Runs the rows from `begin` to `end`, each by `row(flag, outputs, first, count)`, and folds what they give.
// The flag tells whether the row is an edge. `Streams` says that the rows load their input from memory.
template <bool Streams = false, class Pass, class Row>
FV_INLINE typename Pass::Total fold_rows(Pass& pass, i64 begin, i64 end, Row row) {
  using Outputs = typename Pass::Outputs;
  constexpr int width = Pass::width;
  typename Pass::Total total = pass.no_total();
  typename Pass::Effects effects = {};
  const auto edge = [&](i64 first, int count) FV_LAMBDA {
    total = pass.combine(total, row(Flag<true>{}, Outputs{&effects, 0}, first, count));
    pass.apply(effects, first, 1);
  };

  split_rows(pass, begin, end, edge, [&](i64 from, i64 to) FV_LAMBDA {
    if constexpr (!Pass::reduces && !Pass::has_effects) {
      FV_VECTORISE
      for (i64 i = 0; i < (to - from) / width; ++i) row(Flag<false>{}, Outputs{}, from + i * width, width);
    } else {
      // Explicit lanes of totals let the loop vectorise with no reordering left to the compiler.
      typename Pass::template Totals<Pass::lanes> lanes;
      for (int lane = 0; lane < Pass::lanes; ++lane) lanes.set(lane, pass.no_total());
      for (; from < to; from += Pass::lanes * width) {
        const int used = int(smaller<i64>(Pass::lanes, (to - from) / width));
        if constexpr (Streams && Pass::lanes * width <= prefetch_distance)
          pass.preload(from + prefetch_distance, Pass::lanes * width);
        FV_VECTORISE
        for (int lane = 0; lane < used; ++lane) {
          auto of_row = row(Flag<false>{}, Outputs{&effects, lane}, from + lane * width, width);
          lanes.set(lane, Pass::total_commutes ? pass.combine(lanes.get(lane), of_row) : of_row);
        }
        pass.apply(effects, from, used);
        if constexpr (!Pass::total_commutes) total = pass.combine(total, fold_lanes(pass, lanes, used));
      }
      if constexpr (Pass::total_commutes) total = pass.combine(total, fold_lanes(pass, lanes, Pass::lanes));
    }
  });
  return total;
}

// Folds the chunks' totals pairwise, keeping their order.
template <class Pass>
FV_INLINE typename Pass::Total fold_partials(Pass& pass, typename Pass::Total* partials, i64 chunks) {
  if (!Pass::reduces || chunks == 0) return pass.no_total();
  for (i64 step = 1; step < chunks; step *= 2) {
#pragma GCC unroll 1
    for (i64 i = 0; i + step < chunks; i += 2 * step)
      partials[i] = pass.combine(partials[i], partials[i + step]);
  }
  return partials[0];
}

}  // namespace fv
