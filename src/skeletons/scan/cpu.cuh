// Scans and filters in one walk over memory. A worker scans a chunk into its cache, takes the total of the
// earlier chunks from the one before, hands on the next, and then runs everything that consumes the chunk.
//
// Each worker has its own `Fused`, whose `memory` holds one chunk. A pack is one element. It calls:
//   search                           for each chunk, if it `searches`
//   load, enter, park, stash         for each element, before its turn; `stash` even for what is not kept
//   emit                             for each filter, with all that it keeps of a chunk, after its turn
//   load_late, unpark, leave, store  for each element, if `has_epilogue`; `apply` after each block of lanes
//   choose_stores, flush_pending     first and last
//   combine, pick, carry_of          at any time, as it does `preload`, `preload_late` and `prestore`
// The calling thread then calls `finish`, with the totals of all elements.

namespace fv {

template <class Fused>
struct Chunk {
  using State = typename Fused::State;

  Running<Fused> running;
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

  // Counts in `picked` what each filter has kept.
  FV_INLINE void scan(Fused& fused, i64 begin, Ahead ahead, int* picked) {
    const auto item = [&](auto edge, i64 position) FV_LAMBDA {
      typename Fused::Picks picks;
      State own = enter<edge.value>(fused, picks, begin, position);
      for (int filter = 0; filter < Fused::filters; ++filter) {
        fused.stash(filter, picks, 0, picked[filter]);  // always, since a branch here would be mispredicted
        picked[filter] += picks.keeps[filter][0];
      }
      return own;
    };
    running.scan(fused, begin, ahead.end, item, [&](i64 position) FV_LAMBDA {
      fused.preload(ahead.of(position), 16);
      fused.preload_late(position, 16);
      fused.prestore(position, 16);
    });
  }

  // The masks go first, in vectors, and then only what they keep.
  FV_INLINE void pick_by_flags(Fused& fused, i64 begin, i64 end, int* picked) {
    alignas(64) i32 keeps[Fused::filters][Fused::packs + 64];
    for_lanes(end - begin, [&](i64 k) FV_LAMBDA {
      typename Fused::Picks picks;
      enter<false>(fused, picks, begin, begin + k);
      unrolled<Fused::filters>([&](int filter)
                                   FV_LAMBDA { keeps[filter][k] = mark(picks.keeps[filter][0]); });
    });
    unrolled<Fused::filters>([&](int filter) FV_LAMBDA {
      for_each_marked(keeps[filter], int(end - begin), [&](int k) FV_LAMBDA {
        typename Fused::Picks picks;
        enter<false>(fused, picks, begin, begin + k);
        fused.stash(filter, picks, 0, picked[filter]++);
      });
    });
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
          auto of_element = fused.leave(kept, inputs, outputs, fused.combine(earlier, running.before(i)),
                                        fused.combine(earlier, running.before(i + 1)), position, 0);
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
  Counter turn;
  Carry so_far = leader.no_carry();

  run_workers(host, {chunks}, [&](Share& share) {
    Chunk<Fused> own;
    Fused fused(arguments, own.memory);
    fused.choose_stores(host);
    for (i64 chunk; (chunk = host.take(share)) >= 0;) {
      const i64 begin = chunk * Fused::packs, end = smaller(begin + Fused::packs, fused.length);
      if constexpr (Fused::searches) fused.search(own.searched, begin, int(end - begin));
      int picked[Fused::filters + 1] = {};
      if constexpr (Fused::picks_by_flags) {
        own.pick_by_flags(fused, begin, end, picked);
      } else {
        own.scan(fused, begin, {end, Fused::packs, host}, picked);
      }

      turn.await(chunk, host);
      Carry prefix = so_far;
      so_far = fused.combine(prefix, fused.carry_of(own.running.before(end - begin), picked));
      turn.hand_on(chunk);

      if constexpr (Fused::filters != 0) {
        for (int filter = 0; filter < Fused::filters; ++filter)
          fused.emit(filter, picked[filter], prefix.counts[filter]);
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
