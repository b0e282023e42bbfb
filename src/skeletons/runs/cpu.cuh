// Keyed reductions. A worker scans a chunk into its cache, with a state that counts the heads of runs and
// totals the open run. Once it has the total of the earlier chunks, each head gives the key of a new run and
// the total of the one that has closed.
//
// Each worker has its own `Fused`, whose `memory` holds the keys of one chunk. It calls:
//   load, enter, stash    for each element, before its turn
//   emit_key, emit_total  for each head, after its turn
// The calling thread then calls `emit_total` for the last run, and `finish`.

namespace fv {

template <class Fused, class Arguments>
FV_INLINE void run_runs(const Arguments& arguments, const Host& host) {
  using State = typename Fused::State;
  Fused leader(arguments, nullptr);
  const i64 chunks = divide_up(leader.length, Fused::packs);
  Counter turn;
  State so_far = leader.no_state();

  run_workers(host, {chunks}, [&](Share& share) {
    Running<Fused> running;
    alignas(64) u8 memory[Fused::tile_bytes + 1];
    alignas(64) i32 heads[Fused::packs + 64];
    Fused fused(arguments, memory);
    for (i64 chunk; (chunk = host.take(share)) >= 0;) {
      const i64 begin = chunk * Fused::packs, count = smaller<i64>(Fused::packs, fused.length - begin);
      const Ahead ahead(begin + count, Fused::packs, host);
      const auto item = [&](auto edge, i64 position) FV_LAMBDA {
        typename Fused::Inputs inputs;
        typename Fused::Keys keys;
        fused.template load<edge.value>(inputs, position, 1);
        State own = fused.enter(inputs, keys, position, 0);
        fused.stash(keys, 0, position - begin);
        return own;
      };
      running.scan(fused, begin, ahead.end, item,
                   [&](i64 position) FV_LAMBDA { fused.preload(ahead.of(position), 16); });

      turn.await(chunk, host);
      State earlier = so_far;
      so_far = fused.combine(earlier, running.before(count));
      turn.hand_on(chunk);

      for_lanes(count, [&](i64 i) FV_LAMBDA {
        heads[i] = mark(fused.heads(running.before(i + 1)) != fused.heads(running.before(i)));
      });
      const i64 first_run = fused.heads(earlier);
      i64 run = first_run;
      for_each_marked(heads, int(count), [&](int i) FV_LAMBDA {
        State closed = running.before(i);
        if (run == first_run) closed = fused.combine(earlier, closed);
        fused.emit_key(i, run);
        if (run != 0) fused.emit_total(closed, run - 1);
        ++run;
      });
    }
  });
  if (leader.heads(so_far) != 0) leader.emit_total(so_far, leader.heads(so_far) - 1);
  leader.finish({}, {so_far});
}

}  // namespace fv
