// Scans and filters in one pass over memory. A worker scans a chunk into its cache, takes the total of the
// earlier chunks from the one before, hands on the next, and then runs everything that consumes the chunk.

namespace fv {

template <class Pass, class Arguments>
FV_INLINE void run_scan(const Arguments& arguments, const Host& host) {
  using Carry = typename Pass::Carry;
  Pass leader(arguments, nullptr);
  const i64 chunks = divide_up(leader.length, Pass::rows);
  auto* partials = reinterpret_cast<typename Pass::Total*>(arguments.services.partials);
  Counter next_chunk, turn;
  Carry so_far = leader.no_carry();

  run_workers(host, chunks, [&] {
    alignas(64) u8 memory[Pass::tile_bytes + 1];
    typename Pass::States before;  // entry i holds the total of the chunk's first i elements
    Pass pass(arguments, memory);
    for (i64 chunk; (chunk = next_chunk.take()) < chunks;) {
      const i64 begin = chunk * Pass::rows, end = smaller(begin + Pass::rows, pass.length);
      typename Pass::State state = pass.no_state();
      int picked[Pass::filters + 1] = {};
      before.set(0, state);

      const auto enter = [&](auto edge, i64 position) FV_LAMBDA {
        typename Pass::Inputs inputs;
        typename Pass::Kept kept;
        typename Pass::Picks picks;
        pass.template load<edge.value>(inputs, position, 1);
        state = pass.combine(state, pass.enter(inputs, kept, picks, position, 0));
        before.set(position - begin + 1, state);
        pass.park(kept, position - begin);
        for (int filter = 0; filter < Pass::filters; ++filter) {
          pass.stash(filter, picks, 0, picked[filter]);  // always, since a branch here would be mispredicted
          picked[filter] += picks.keeps[filter][0];
        }
      };
      split_rows(
          pass, begin, end, [&](i64 position, int) FV_LAMBDA { enter(Flag<true>{}, position); },
          [&](i64 from, i64 to) FV_LAMBDA {
            for (; from < to; ++from) enter(Flag<false>{}, from);
          });

      for (int polls = 0; __atomic_load_n(&turn.value, __ATOMIC_ACQUIRE) != chunk; ++polls) {
        if (polls > 4096) host.yield();
      }
      const Carry prefix = so_far;
      so_far = pass.combine(prefix, pass.carry_of(state, picked));
      __atomic_store_n(&turn.value, chunk + 1, __ATOMIC_RELEASE);

      if constexpr (Pass::filters != 0) {
        for (int filter = 0; filter < Pass::filters; ++filter) {
          for (int rank = 0; rank < picked[filter]; ++rank)
            pass.emit(filter, rank, prefix.counts[filter] + rank);
        }
      }
      if constexpr (Pass::has_epilogue) {
        const typename Pass::State earlier = prefix;
        const auto total = fold_rows(pass, begin, end, [&](auto edge, i64 position, int) FV_LAMBDA {
          typename Pass::LateInputs inputs;
          typename Pass::Kept kept;
          typename Pass::Outputs outputs;
          const i64 i = position - begin;
          pass.template load_late<edge.value>(inputs, position, 1);
          pass.unpark(kept, i);
          const auto of_element = pass.leave(kept, inputs, outputs, pass.combine(earlier, before.get(i)),
                                             pass.combine(earlier, before.get(i + 1)), position, 0);
          pass.template store<false>(outputs, position, 1);
          return of_element;
        });
        if constexpr (Pass::reduces) partials[chunk] = total;
      }
    }
    pass.flush_pending();
  });
  leader.finish(fold_partials(leader, partials, chunks), so_far);
}

}  // namespace fv
