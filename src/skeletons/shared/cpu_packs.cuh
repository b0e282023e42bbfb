// Loops over a chunk's packs in the forms that compilers vectorise. What would keep a loop scalar, such as
// scatters and reports of faults, `Fused` leaves in its `Effects` and applies after each block of lanes.
// Local structs are not const here, because g++ would then keep them in memory.

#ifdef __clang__
#define FV_NO_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#else
#define FV_NO_OVERLAP _Pragma("GCC ivdep")
#endif
#ifdef FV_INDEPENDENT
#define FV_VECTORISE FV_NO_OVERLAP
#else
#define FV_VECTORISE
#endif

namespace fv {

template <bool Value>
struct Flag {
  static constexpr bool value = Value;
};

// Calls `step(i)` for each i below `count`, in a loop that vectorises.
template <class Step>
FV_INLINE void for_lanes(i64 count, Step step) {
  FV_VECTORISE
#pragma GCC unroll 1
  for (i64 i = 0; i < count; ++i) step(i);
}

// The same for a few vectors, which are then unrolled, so that arrays of lanes can stay in registers.
template <int Count, class Step>
FV_INLINE void for_vectors(Step step) {
  FV_VECTORISE
#ifndef __clang__
#pragma GCC unroll 8
#endif
  for (i64 i = 0; i < Count; ++i) step(i);
}

template <class States>
FV_INLINE void copy_lanes(States& to, const States& from) {
  to.each_field(from, from, [](auto& field, auto& source, auto&) FV_LAMBDA {
    constexpr int all = sizeof field, bytes = all < vector_bytes ? all : vector_bytes;
    typedef int Vector __attribute__((vector_size(bytes), may_alias));
    unrolled<all / bytes>([&](int i) FV_LAMBDA {
      reinterpret_cast<Vector*>(field)[i] = reinterpret_cast<const Vector*>(source)[i];
    });
  });
}

// Gives each of `Count` lanes of totals the result of `step(its total, lane)`. Totals that are only ever
// copied in whole vectors stay in registers. A costly step is `Rolled`, so that it is compiled once.
template <int Count, bool Rolled, class States, class Step>
FV_INLINE void update_lanes(States& held, Step step) {
  States turn;
  copy_lanes(turn, held);
  const auto update = [&](i64 k) FV_LAMBDA { turn.set(k, step(turn.get(k), k)); };
  if constexpr (Rolled) {
    for_lanes(Count, update);
  } else {
    for_vectors<Count>(update);
  }
  copy_lanes(held, turn);
}

// A loop that vectors would gain little, and would make slow to compile.
template <class Step>
FV_INLINE void for_steps(i64 count, Step step) {
  for (i64 i = 0; i < count; ++i) {
    asm("");
    step(i);
  }
}

// A loop of the usual length, `Most`, then needs no set-up and no tail.
template <int Most, class Step>
FV_INLINE void for_lanes_up_to(i64 count, Step step) {
  count == Most ? for_lanes(Most, step) : for_lanes(count, step);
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

// Finds the faults again in a block whose elements have only been marked as suspects.
template <class Fused>
FV_INLINE void report_suspects(Fused& fused, const i32* suspects, i64 first, int count) {
  for_each_marked(suspects, count, [&](int i) FV_LAMBDA { fused.report_faults(first + i, 0); });
}

// For `count` indices from `index` on: zero if one is below `limit`, else what takes them to `mapped`.
template <class T>
FV_INLINE i64 offset_to(const u8* mapped, const T* elements, i64 index, i64 count, u64 limit) {
  const bool misses = count > 0 && u64(index) >= limit && u64(index) <= u64(-count);
  const u64 distance = reinterpret_cast<u64>(mapped) - reinterpret_cast<u64>(displaced(elements, index));
  return misses ? i64(distance) / i64(sizeof(T)) : 0;
}

// Calls `run(from, to)` on runs of positions, with the windows aimed for each. See codegen/windows.hpp.
template <class Fused, class Run>
FV_INLINE void aimed(Fused& fused, i64 begin, i64 end, Run run) {
  if constexpr (Fused::has_windows) {
    constexpr i64 most = 2048, page = 4096;
    u8 mapped[most * 8];
    for (i64 byte = 0; byte < most * 8; byte += page) static_cast<volatile u8*>(mapped)[byte] = 0;
    for (; begin < end; begin += most) {
      fused.aim(mapped, begin, smaller(most, end - begin));
      run(begin, smaller(begin + most, end));
    }
    fused.aim(mapped, begin, 0);
  } else {
    run(begin, end);
  }
}

// Calls `edge(first, count)` on the packs at the array's ends, and `interior(begin, end)` on those between.
template <class Fused, class Edge, class Interior>
FV_INLINE void split_packs(Fused& fused, i64 begin, i64 end, Edge edge, Interior interior) {
  constexpr int width = Fused::width;
  if constexpr (!Fused::reads_previous && !Fused::reads_next && width == 1) {
    aimed(fused, begin, end, interior);
  } else {
    const i64 interior_end = smaller(end, (fused.length - Fused::reads_next) / width * width);
    while (begin < end) {
      if (begin >= Fused::reads_previous && begin < interior_end) {
        aimed(fused, begin, interior_end, interior);
        begin = interior_end;
      } else {
        edge(begin, pack_count(fused, begin));
        begin += width;
      }
    }
  }
}

// Folds the first `count` lanes pairwise, which keeps their order and vectorises.
template <class Fused, class Lanes>
FV_INLINE typename Fused::Total fold_lanes(Fused& fused, Lanes& lanes, int count) {
#pragma GCC unroll 1
  for (; count > 1; count = (count + 1) / 2) {
    FV_NO_OVERLAP
    for (int i = 0; i < count / 2; ++i) lanes.set(i, fused.combine(lanes.get(2 * i), lanes.get(2 * i + 1)));
    if (count % 2 != 0) lanes.set(count / 2, lanes.get(count - 1));
  }
  return lanes.get(0);
}

// Folds packs that do nothing else, two blocks at a time, which halves the loads and stores of the lanes.
template <int Distance, class Fused, class Item>
FV_INLINE typename Fused::Total fold_paired_blocks(Fused& fused, i64 from, i64 to, Item item) {
  constexpr int block = Fused::lanes;
  typename Fused::template Totals<block> lanes;
  for (int lane = 0; lane < block; ++lane) lanes.set(lane, fused.no_total());
  for (; from + 2 * block <= to; from += 2 * block) {
    if constexpr (Distance != 0) fused.preload(from + Distance, 2 * block);
    // Through `for_lanes`, clang++ would leave this scalar.
    FV_VECTORISE
#ifndef __clang__
#pragma GCC unroll 1
#endif
    for (int lane = 0; lane < block; ++lane) {
      auto own = fused.combine(lanes.get(lane), item(from + lane));
      lanes.set(lane, fused.combine(own, item(from + block + lane)));
    }
  }
  for_steps(to - from, [&](i64 i) FV_LAMBDA {
    lanes.set(i % block, fused.combine(lanes.get(i % block), item(from + i)));
  });
  return fold_lanes(fused, lanes, block);
}

// Runs the packs from `begin` to `end`, each by `run_pack(is_edge, outputs, first, count)`, and folds what
// they give. With `Distance`, it asks memory for the inputs of so many elements later.
template <int Distance = 0, class Fused, class Run>
FV_INLINE typename Fused::Total fold_packs(Fused& fused, i64 begin, i64 end, Run run_pack) {
  using Outputs = typename Fused::Outputs;
  constexpr int width = Fused::width, block = Fused::lanes * width;
  typename Fused::Total total = fused.no_total();
  typename Fused::Effects effects = {};
  const auto edge = [&](i64 first, int count) FV_LAMBDA {
    fused.draw(effects.drawn, first);
    total = fused.combine(total, run_pack(Flag<true>{}, Outputs{&effects, 0}, first, count));
    fused.apply(effects, first, 1);
  };

  split_packs(fused, begin, end, edge, [&](i64 from, i64 to) FV_LAMBDA {
    if constexpr (!Fused::reduces && !Fused::has_effects && !Fused::draws) {
      in_stages(fused, from, to, [&](i64 first, i64 last) FV_LAMBDA {
        if constexpr (Distance != 0) {
          if (fused.streams) fused.preload(first + Distance, block);
        }
        for_lanes((last - first) / width,
                  [&](i64 i) FV_LAMBDA { run_pack(Flag<false>{}, Outputs{}, first + i * width, width); });
      });
    } else if constexpr (Fused::pairs_blocks) {
      const auto item = [&](i64 at) FV_LAMBDA { return run_pack(Flag<false>{}, Outputs{}, at, 1); };
      total = fused.combine(total, fold_paired_blocks<Distance>(fused, from, to, item));
    } else {
      // Explicit lanes of totals let the loop vectorise with no reordering left to the compiler.
      typename Fused::template Totals<Fused::lanes> lanes;
      typename Fused::Staged staged;
      for (int lane = 0; lane < Fused::lanes; ++lane) lanes.set(lane, fused.no_total());
      for (i64 next; from < to; from = next) {
        next = smaller(to, (from | (block - 1)) + 1);
        const int used = int(next - from) / width;
        // The requests for a longer block would come as one burst.
        if constexpr (Distance != 0 && block <= prefetch_distance)
          fused.preload(from + larger(Distance, block), block);
        fused.draw(effects.drawn, from);
        if (fused.streams) fused.stage(staged, from);
        FV_VECTORISE
        for (int lane = 0; lane < used; ++lane) {
          auto of_pack = run_pack(Flag<false>{}, Outputs{&effects, lane}, from + lane * width, width);
          lanes.set(lane, Fused::total_commutes ? fused.combine(lanes.get(lane), of_pack) : of_pack);
        }
        if (fused.streams) fused.unstage(staged, from, next - from);
        fused.apply(effects, from, used);
        if constexpr (!Fused::total_commutes) total = fused.combine(total, fold_lanes(fused, lanes, used));
      }
      if constexpr (Fused::total_commutes)
        total = fused.combine(total, fold_lanes(fused, lanes, Fused::lanes));
    }
  });
  return total;
}

// Folds the chunks' totals pairwise, keeping their order.
template <class Fused>
FV_INLINE typename Fused::Total fold_partials(Fused& fused, typename Fused::Total* partials, i64 chunks) {
  if (!Fused::reduces || chunks == 0) return fused.no_total();
  for (i64 step = 1; step < chunks; step *= 2) {
#pragma GCC unroll 1
    for (i64 i = 0; i + step < chunks; i += 2 * step)
      partials[i] = fused.combine(partials[i], partials[i + step]);
  }
  return partials[0];
}

}  // namespace fv
