// Scans and filters in one pass over memory. A worker scans a chunk into its cache, takes the total of the
// earlier chunks from the one before, hands on the next, and then runs everything that consumes the chunk.

namespace fv {

template <class Pass>
struct Chunk {
  using State = typename Pass::State;
  static constexpr int block = 16, batch = 256;

  typename Pass::template States<Pass::rows + 1> before;  // entry i holds the total of the first i elements
  typename Pass::template States<block + batch> work[2];  // each starts with a block of padding
  alignas(64) u8 memory[Pass::tile_bytes + 1];

  template <bool Edge>
  FV_INLINE State enter(Pass& pass, typename Pass::Picks& picks, i64 begin, i64 position) {
    typename Pass::Inputs inputs;
    typename Pass::Kept kept;
    pass.template load<Edge>(inputs, position, 1);
    State item = pass.enter(inputs, kept, picks, position, 0);
    pass.park(kept, position - begin);
    return item;
  }

  // Gives the chunk's total, and counts in `picked` what each filter has kept.
  FV_INLINE State scan_one_by_one(Pass& pass, i64 begin, i64 end, int* picked) {
    State state = pass.no_state();
    const auto step = [&](auto edge, i64 position) FV_LAMBDA {
      typename Pass::Picks picks;
      state = pass.combine(state, enter<edge.value>(pass, picks, begin, position));
      before.set(position - begin + 1, state);
      for (int filter = 0; filter < Pass::filters; ++filter) {
        pass.stash(filter, picks, 0, picked[filter]);  // always, since a branch here would be mispredicted
        picked[filter] += picks.keeps[filter][0];
      }
    };
    split_rows(
        pass, begin, end, [&](i64 position, int) FV_LAMBDA { step(Flag<true>{}, position); },
        [&](i64 from, i64 to) FV_LAMBDA {
          for (; from < to; ++from) step(Flag<false>{}, from);
        });
    return state;
  }

  // A cheap operator is faster run five times in vectors than once in a chain.
  FV_INLINE State scan_in_lanes(Pass& pass, i64 begin, i64 end) {
    State state = pass.no_state();
    for (int i = 0; i < block; ++i) work[0].set(i, state), work[1].set(i, state);
    for (i64 start = begin; start < end; start += batch) {
      const int count = int(smaller<i64>(batch, end - start));
      const auto put = [&](auto edge, i64 position) FV_LAMBDA {
        typename Pass::Picks picks;
        work[0].set(block + position - start, enter<edge.value>(pass, picks, begin, position));
      };
      split_rows(
          pass, start, start + count, [&](i64 position, int) FV_LAMBDA { put(Flag<true>{}, position); },
          [&](i64 from, i64 to) FV_LAMBDA {
            FV_VECTORISE
            for (i64 position = from; position < to; ++position) put(Flag<false>{}, position);
          });
      for (int i = count; i < batch; ++i) work[0].set(block + i, pass.no_state());

#pragma GCC unroll 1
      for (int round = 0; round < 4; ++round) {
        const auto& from = work[round % 2];
        auto& to = work[1 - round % 2];
        const int distance = 1 << round;
        pass.preload(start + prefetch_distance + round * batch / 4, batch / 4);
        pass.preload_late(start + round * batch / 4, batch / 4);
        pass.prestore(start + round * batch / 4, batch / 4);
        FV_NO_OVERLAP
        for (int i = block; i < block + batch; ++i) {
          State own = from.get(i), both = pass.combine(from.get(i - distance), own);
          to.set(i, pass.pick((i & (block - 1)) >= distance, both, own));
        }
      }

#pragma GCC unroll 1
      for (int first = 0; first < batch; first += block) {
        State earlier = state;
        FV_NO_OVERLAP
#pragma GCC unroll 1
        for (int i = 0; i < block; ++i) {
          before.set(start - begin + first + i + 1, pass.combine(earlier, work[0].get(block + first + i)));
        }
        state = pass.combine(earlier, work[0].get(block + first + block - 1));
      }
    }
    return state;
  }

  // `earlier` is the total of all earlier chunks. Gives what the chunk adds to the reductions.
  FV_INLINE typename Pass::Total leave(Pass& pass, i64 begin, i64 end, State earlier) {
    return fold_rows(
        pass, begin, end, [&](auto edge, typename Pass::Outputs outputs, i64 position, int) FV_LAMBDA {
          typename Pass::LateInputs inputs;
          typename Pass::Kept kept;
          const i64 i = position - begin;
          pass.template load_late<edge.value>(inputs, position, 1);
          pass.unpark(kept, i);
          auto of_element = pass.leave(kept, inputs, outputs, pass.combine(earlier, before.get(i)),
                                       pass.combine(earlier, before.get(i + 1)), position, 0);
          pass.template store<false>(outputs, position, 1);
          return of_element;
        });
  }
};

template <class Pass, class Arguments>
FV_INLINE void run_scan(const Arguments& arguments, const Host& host) {
  using Carry = typename Pass::Carry;
  Pass leader(arguments, nullptr);
  const i64 chunks = divide_up(leader.length, Pass::rows);
  auto* partials = reinterpret_cast<typename Pass::Total*>(arguments.services.partials);
  Counter next_chunk, turn;
  Carry so_far = leader.no_carry();

  run_workers(host, chunks, [&] {
    Chunk<Pass> own;
    Pass pass(arguments, own.memory);
    own.before.set(0, pass.no_state());
    for (i64 chunk; (chunk = next_chunk.take()) < chunks;) {
      const i64 begin = chunk * Pass::rows, end = smaller(begin + Pass::rows, pass.length);
      int picked[Pass::filters + 1] = {};
      typename Pass::State state;
      if constexpr (Pass::scans_in_lanes) {
        state = own.scan_in_lanes(pass, begin, end);
      } else {
        state = own.scan_one_by_one(pass, begin, end, picked);
      }

      turn.await(chunk, host);
      Carry prefix = so_far;
      so_far = pass.combine(prefix, pass.carry_of(state, picked));
      turn.hand_on(chunk);

      if constexpr (Pass::filters != 0) {
        for (int filter = 0; filter < Pass::filters; ++filter) {
          FV_NO_OVERLAP
          for (int rank = 0; rank < picked[filter]; ++rank)
            pass.emit(filter, rank, prefix.counts[filter] + rank);
        }
      }
      if constexpr (Pass::has_epilogue) {
        auto total = own.leave(pass, begin, end, prefix);
        if constexpr (Pass::reduces) partials[chunk] = total;
      }
    }
    pass.flush_pending();
  });
  leader.finish(fold_partials(leader, partials, chunks), so_far);
}

}  // namespace fv
