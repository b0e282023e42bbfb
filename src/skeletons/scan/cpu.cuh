// Scans and filters in one walk over memory. A worker scans a chunk into its cache, takes the total of the
// earlier chunks from the one before, hands on the next, and then runs everything that consumes the chunk.
//
// Each worker has its own `Fused`, whose `memory` holds one chunk. A pack is one element. It calls:
//   search                           for each chunk, if it `searches`
//   load, enter, park, stash         for each element, before its turn; `stash` even for what is not kept
//   emit                             for each element that a filter keeps, after its turn
//   load_late, unpark, leave, store  for each element, if `has_epilogue`; `apply` after each block of lanes
//   flush_pending                    last
//   combine, pick, carry_of          at any time, as it does `preload`, `preload_late` and `prestore`
// The calling thread then calls `finish`, with the totals of all elements.

namespace fv {

template <class Fused>
struct Chunk {
  using State = typename Fused::State;
  static constexpr int block = 16, batch = 256;

  typename Fused::template States<Fused::packs + 1>
      before;                                              // entry i holds the total of the first i elements
  typename Fused::template States<block + batch> work[2];  // each starts with a block of padding
  typename Fused::Searched searched;
  alignas(64) u8 memory[Fused::tile_bytes + 1];

  template <bool Edge>
  FV_INLINE State enter(Fused& fused, typename Fused::Picks& picks, i64 begin, i64 position) {
    typename Fused::Inputs inputs;
    typename Fused::Kept kept;
    fused.template load<Edge>(inputs, position, 1);
    State item = fused.enter(inputs, kept, picks, position, 0);
    fused.park(kept, position - begin);
    return item;
  }

  // Gives the chunk's total, and counts in `picked` what each filter has kept.
  FV_INLINE State scan_one_by_one(Fused& fused, i64 begin, i64 end, int* picked) {
    State state = fused.no_state();
    const auto step = [&](auto edge, i64 position) FV_LAMBDA {
      typename Fused::Picks picks;
      state = fused.combine(state, enter<edge.value>(fused, picks, begin, position));
      before.set(position - begin + 1, state);
      for (int filter = 0; filter < Fused::filters; ++filter) {
        fused.stash(filter, picks, 0, picked[filter]);  // always, since a branch here would be mispredicted
        picked[filter] += picks.keeps[filter][0];
      }
    };
    split_packs(
        fused, begin, end, [&](i64 position, int) FV_LAMBDA { step(Flag<true>{}, position); },
        [&](i64 from, i64 to) FV_LAMBDA {
          for (; from < to; from += block) {
            fused.preload(from + prefetch_distance, block);
            if constexpr (Fused::has_epilogue) fused.prestore(from, block);
            const i64 some = smaller<i64>(block, to - from);
            for (i64 k = 0; k < some; ++k) step(Flag<false>{}, from + k);
          }
        });
    return state;
  }

  // The masks go first, in vectors, and then only what they keep.
  FV_INLINE void pick_by_flags(Fused& fused, i64 begin, i64 end, int* picked) {
    alignas(64) u8 keeps[Fused::filters][Fused::packs + 64] = {};
    for_lanes(end - begin, [&](i64 k) FV_LAMBDA {
      typename Fused::Picks picks;
      enter<false>(fused, picks, begin, begin + k);
      unrolled<Fused::filters>([&](int filter) FV_LAMBDA { keeps[filter][k] = picks.keeps[filter][0]; });
    });
    unrolled<Fused::filters>([&](int filter) FV_LAMBDA {
      for_each_flag(keeps[filter], int(end - begin), [&](int k) FV_LAMBDA {
        typename Fused::Picks picks;
        enter<false>(fused, picks, begin, begin + k);
        fused.stash(filter, picks, 0, picked[filter]++);
      });
    });
  }

  // A cheap operator is faster run five times in vectors than once in a chain.
  FV_INLINE State scan_in_lanes(Fused& fused, i64 begin, i64 end) {
    State state = fused.no_state();
    for (int i = 0; i < block; ++i) work[0].set(i, state), work[1].set(i, state);
    for (i64 start = begin; start < end; start += batch) {
      const int count = int(smaller<i64>(batch, end - start));
      const auto put = [&](auto edge, i64 position) FV_LAMBDA {
        typename Fused::Picks picks;
        work[0].set(block + position - start, enter<edge.value>(fused, picks, begin, position));
      };
      split_packs(
          fused, start, start + count, [&](i64 position, int) FV_LAMBDA { put(Flag<true>{}, position); },
          [&](i64 from, i64 to) FV_LAMBDA {
            FV_VECTORISE
            for (i64 position = from; position < to; ++position) put(Flag<false>{}, position);
          });
      for (int i = count; i < batch; ++i) work[0].set(block + i, fused.no_state());

#pragma GCC unroll 1
      for (int round = 0; round < 4; ++round) {
        const auto& from = work[round % 2];
        auto& to = work[1 - round % 2];
        const int distance = 1 << round;
        fused.preload(start + prefetch_distance + round * batch / 4, batch / 4);
        fused.preload_late(start + round * batch / 4, batch / 4);
        fused.prestore(start + round * batch / 4, batch / 4);
        FV_NO_OVERLAP
        for (int i = block; i < block + batch; ++i) {
          State own = from.get(i), both = fused.combine(from.get(i - distance), own);
          to.set(i, fused.pick((i & (block - 1)) >= distance, both, own));
        }
      }

#pragma GCC unroll 1
      for (int first = 0; first < batch; first += block) {
        State earlier = state;
        FV_NO_OVERLAP
#pragma GCC unroll 1
        for (int i = 0; i < block; ++i) {
          before.set(start - begin + first + i + 1, fused.combine(earlier, work[0].get(block + first + i)));
        }
        state = fused.combine(earlier, work[0].get(block + first + block - 1));
      }
    }
    return state;
  }

  // `earlier` is the total of all earlier chunks. Gives what the chunk adds to the reductions.
  FV_INLINE typename Fused::Total leave(Fused& fused, i64 begin, i64 end, State earlier) {
    return fold_packs(
        fused, begin, end, [&](auto edge, typename Fused::Outputs outputs, i64 position, int) FV_LAMBDA {
          typename Fused::LateInputs inputs;
          typename Fused::Kept kept;
          const i64 i = position - begin;
          fused.template load_late<edge.value>(inputs, position, 1);
          fused.unpark(kept, i);
          auto of_element = fused.leave(kept, inputs, outputs, fused.combine(earlier, before.get(i)),
                                        fused.combine(earlier, before.get(i + 1)), position, 0);
          fused.template store<false>(outputs, position, 1);
          return of_element;
        });
  }
};

template <class Fused, class Arguments>
FV_INLINE void run_scan(const Arguments& arguments, const Host& host) {
  using Carry = typename Fused::Carry;
  Fused leader(arguments, nullptr);
  const i64 chunks = divide_up(leader.length, Fused::packs);
  auto* partials = reinterpret_cast<typename Fused::Total*>(arguments.services.partials);
  Counter next_chunk, turn;
  Carry so_far = leader.no_carry();

  run_workers(host, chunks, [&] {
    Chunk<Fused> own;
    Fused fused(arguments, own.memory);
    own.before.set(0, fused.no_state());
    for (i64 chunk; (chunk = next_chunk.take()) < chunks;) {
      const i64 begin = chunk * Fused::packs, end = smaller(begin + Fused::packs, fused.length);
      if constexpr (Fused::searches) fused.search(own.searched, begin, int(end - begin));
      int picked[Fused::filters + 1] = {};
      typename Fused::State state;
      if constexpr (Fused::scans_in_lanes) {
        state = own.scan_in_lanes(fused, begin, end);
      } else if constexpr (Fused::picks_by_flags) {
        own.pick_by_flags(fused, begin, end, picked);
      } else {
        state = own.scan_one_by_one(fused, begin, end, picked);
      }

      turn.await(chunk, host);
      Carry prefix = so_far;
      so_far = fused.combine(prefix, fused.carry_of(state, picked));
      turn.hand_on(chunk);

      if constexpr (Fused::filters != 0) {
        for (int filter = 0; filter < Fused::filters; ++filter) {
          FV_NO_OVERLAP
          for (int rank = 0; rank < picked[filter]; ++rank)
            fused.emit(filter, rank, prefix.counts[filter] + rank);
        }
      }
      if constexpr (Fused::has_epilogue) {
        auto total = own.leave(fused, begin, end, prefix);
        if constexpr (Fused::reduces) partials[chunk] = total;
      }
    }
    fused.flush_pending();
  });
  leader.finish(fold_partials(leader, partials, chunks), so_far);
}

}  // namespace fv
