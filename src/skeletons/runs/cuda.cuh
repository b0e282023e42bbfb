// Keyed reductions. The state counts the heads of runs and totals the open run, and a warp scans it once, on
// the way in. At each head its strip gets the new run's key and the total of the run that has just closed.
// Only the first of those totals can reach back before the warp.
//
// Each thread has its own `Fused`, whose `memory` is its warp's strip. It calls:
//   load, enter                       for each of its packs, before the look-back; `stash` at each head
//   report_faults                     for each of those, if one has raised `suspect`
//   closed_run, emit_key, emit_total  for its share of the warp's heads, after the look-back
// Any thread calls `heads` and `combine`, with operands in their order.
// Thread 0 of the last tile calls `emit_total` for the last run, and then `finish`.

namespace fv {

template <class Fused>
struct RunWalker : WarpPacks<Fused> {
  using Packs = WarpPacks<Fused>;
  using State = typename Fused::State;
  using Carry = typename Fused::Carry;
  using Packs::first_of, Packs::fused, Packs::width;

  State state;  // of the packs seen so far, in every lane

  FV_INLINE RunWalker(Fused& own, i64 begin) : Packs{own, begin}, state(own.no_state()) {}

  template <bool Edge>
  FV_INLINE void enter_pack(const typename Fused::Inputs& inputs, int pack, int count) {
    typename Fused::Keys keys;
    State items[width], of_lane;
    unrolled<width>([&](int j) FV_LAMBDA {
      items[j] = !Edge || j < count ? fused.enter(inputs, keys, first_of(pack), j) : fused.no_state();
      of_lane = j == 0 ? items[j] : fused.combine(of_lane, items[j]);
    });
    State before = scan_lanes(fused, state, of_lane);
    unrolled<width>([&](int j) FV_LAMBDA {
      if (fused.heads(items[j]) != 0) fused.stash(keys, j, before, int(fused.heads(before)));
      before = fused.combine(before, items[j]);
    });
  }

  FV_INLINE Carry enter() {
    this->enter_packs(*this);
    return {state};
  }

  FV_INLINE typename Fused::Total leave(const State& before) {
    const i64 earlier_heads = fused.heads(before);
#pragma unroll 1
    for (int head = lane_number(); head < int(fused.heads(state)); head += 32) {
      State closed = fused.closed_run(head);
      if (head == 0) closed = fused.combine(before, closed);
      fused.emit_key(head, earlier_heads + head);
      if (earlier_heads + head != 0) fused.emit_total(closed, earlier_heads + head - 1);
    }
    return {};
  }

  FV_INLINE void finish(const Carry& all) {
    if (fused.heads(all) != 0) fused.emit_total(all, fused.heads(all) - 1);
    fused.finish({}, all);
  }
};

template <class Fused, class Arguments>
FV_INLINE void run_runs(const Arguments& arguments) {
  run_tiles<RunWalker<Fused>, Fused>(arguments);
}

}  // namespace fv
