// The running totals of one chunk, in its worker's cache.

namespace fv {

// g++ would make a loop that copies them into narrower moves, which a wide load must then wait for.
template <class T, int Count>
FV_INLINE void load_lanes(T (&to)[Count], const T* from) {
  typedef T Vector __attribute__((vector_size(sizeof to), may_alias));
  *reinterpret_cast<Vector*>(to) = *reinterpret_cast<const Vector*>(from);
}

// `to` gets the last `By` lanes of `earlier`, and then the first of `later`.
template <int By, class T, int Count>
FV_INLINE void shift_lanes(T (&to)[Count], const T (&earlier)[Count], const T (&later)[Count]) {
  typedef T Vector __attribute__((vector_size(sizeof to)));
  Vector a, b, shifted;
  copy_bytes(&a, earlier, sizeof a), copy_bytes(&b, later, sizeof b);
#ifdef __clang__
  unrolled<Count>([&](int i) FV_LAMBDA { shifted[i] = i < By ? a[Count - By + i] : b[i - By]; });
#else
  decltype(a < b) lanes = {};
  unrolled<Count>([&](int i) FV_LAMBDA { lanes[i] = Count - By + i; });
  shifted = __builtin_shuffle(a, b, lanes);
#endif
  copy_bytes(to, &shifted, sizeof to);
}

template <class Fused>
struct Running {
  using State = typename Fused::State;
  static constexpr bool in_lanes = Fused::scan_lane_bytes != 0;
  static constexpr int block = in_lanes ? vector_bytes / Fused::scan_lane_bytes : 16, batch = 256;
  using Block = typename Fused::template States<block>;

  typename Fused::template States<block + Fused::packs> totals;  // after a block that ends with no total

  // Of the chunk's elements before `i`.
  FV_INLINE State before(i64 i) const { return totals.get(block + i - 1); }

  // `enter(is_edge, position)` gives an item, and `ask(position)` is told of each 16 elements.
  template <class Enter, class Ask>
  FV_INLINE void scan(Fused& fused, i64 begin, i64 end, Enter enter, Ask ask) {
    totals.set(block - 1, fused.no_state());
    if constexpr (in_lanes) {
      scan_in_lanes(fused, begin, end, enter, ask);
    } else {
      scan_one_by_one(fused, begin, end, enter, ask);
    }
  }

 private:
  template <class Enter, class Ask>
  FV_INLINE void scan_one_by_one(Fused& fused, i64 begin, i64 end, Enter enter, Ask ask) {
    State state = fused.no_state();
    const auto step = [&](auto edge, i64 position) FV_LAMBDA {
      state = fused.combine(state, enter(edge, position));
      totals.set(block + position - begin, state);
    };
    split_packs(
        fused, begin, end, [&](i64 position, int) FV_LAMBDA { step(Flag<true>{}, position); },
        [&](i64 from, i64 to) FV_LAMBDA {
          for (; from < to; from += 16) {
            ask(from);
            const i64 some = smaller<i64>(16, to - from);
            for (i64 k = 0; k < some; ++k) step(Flag<false>{}, from + k);
          }
        });
  }

  // A loop over the lanes of one vector becomes an instruction for each operation, and stays in registers.
  template <int Distance = 1>
  static FV_INLINE void scan_block(Fused& fused, Block& own, const Block& none) {
    if constexpr (Distance < block) {
      Block earlier;
      earlier.each_field(none, own,
                         [](auto& to, auto& a, auto& b) FV_LAMBDA { shift_lanes<Distance>(to, a, b); });
      for_lanes(block, [&](i64 i) FV_LAMBDA { own.set(i, fused.combine(earlier.get(i), own.get(i))); });
      scan_block<2 * Distance>(fused, own, none);
    }
  }

  template <class Enter, class Ask>
  FV_INLINE void scan_in_lanes(Fused& fused, i64 begin, i64 end, Enter enter, Ask ask) {
    Block none, so_far;
    for_lanes(block, [&](i64 i) FV_LAMBDA { none.set(i, fused.no_state()); });
    copy_lanes(so_far, none);
    for (i64 start = begin; start < end; start += batch) {
      const i64 stop = smaller(start + batch, end);
      const auto put = [&](auto edge, i64 position)
                           FV_LAMBDA { totals.set(block + position - begin, enter(edge, position)); };
      split_packs(
          fused, start, stop, [&](i64 position, int) FV_LAMBDA { put(Flag<true>{}, position); },
          [&](i64 from, i64 to)
              FV_LAMBDA { for_lanes(to - from, [&](i64 k) FV_LAMBDA { put(Flag<false>{}, from + k); }); });
      for_steps(-stop & (block - 1),
                [&](i64 k) FV_LAMBDA { totals.set(block + stop - begin + k, fused.no_state()); });

#pragma GCC unroll 1
      for (i64 first = start; first < stop; first += block) {
        if (first % 16 == 0) ask(first);
        const i64 place = block + first - begin;
        Block own;
        own.each_field(totals, totals,
                       [&](auto& to, auto& from, auto&) FV_LAMBDA { load_lanes(to, from + place); });
        scan_block(fused, own, none);
        State last = own.get(block - 1);
        update_lanes<block, true>(so_far, [&](State earlier, i64 i) FV_LAMBDA {
          totals.set(place + i, fused.combine(earlier, own.get(i)));
          return fused.combine(earlier, last);
        });
      }
    }
  }
};

}  // namespace fv
