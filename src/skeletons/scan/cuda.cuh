// Scans and filters. On the way in a warp totals its packs, and leaves in shared memory what the way out
// needs; after the look-back it scans them and runs everything that consumes them.
//
// Each thread has its own `Fused`, whose `memory` is its warp's strip. For each of its packs it calls:
//   load, enter, park, stash               before the look-back; `stash` for what a filter keeps
//   report_faults                          for each of those, if one has raised `suspect`
//   load_late, unpark, item, leave, store  after it, if `has_epilogue`; then `flush_pending` once
// The lanes of a warp share out its calls of `emit`, after the look-back. `combine` runs on any thread, with
// operands in their order unless they commute. One thread calls `finish`, with the totals of all elements.

namespace fv {

struct Counting {
  static constexpr bool harmless_operators = true;
  FV_INLINE int combine(int a, int b) const { return a + b; }
};

// A fault after the look-back cannot be found again from its position, so a thread keeps its latest.
struct HeldFault {
  u64 code = 0;
  i64 value, position;

  FV_INLINE void hold(FaultChannel, u64 new_code, i64 new_value, i64 new_position) {
    *this = {new_code, new_value, new_position};
  }
  FV_INLINE void rarely_record(FaultChannel channel) const {
    if (code != 0) record_fault(channel, code, value, position);
  }
};

template <class Fused>
struct ScanWalker : WarpPacks<Fused> {
  using Packs = WarpPacks<Fused>;
  using State = typename Fused::State;
  using Carry = typename Fused::Carry;
  using Total = typename Fused::Total;
  using Packs::first_of, Packs::fused, Packs::stride, Packs::width;

  State state;                          // of the packs seen so far
  Total total;                          // of the reductions
  int picked[Fused::filters + 1] = {};  // how many elements each filter has put in this warp's strip

  FV_INLINE ScanWalker(Fused& own, i64 begin)
      : Packs{own, begin}, state(own.no_state()), total(own.no_total()) {}

  FV_INLINE int place_of(int pack) const { return lane_number() * width + pack * stride; }

  // Gives the rank of this lane's first kept element, and adds the pack's to `count`.
  FV_INLINE int rank_in_strip(const bool* keeps, int& count) {
    int rank = count;
    if constexpr (width <= 4) {
      unrolled<width>([&](int j) FV_LAMBDA {
        const u32 votes = __ballot_sync(all_lanes, keeps[j]);
        rank += __popc(votes & ((1U << lane_number()) - 1));
        count += __popc(votes);
      });
    } else {
      Counting counting;
      int own = 0;
      unrolled<width>([&](int j) FV_LAMBDA { own += keeps[j]; });
      rank = scan_lanes(counting, count, own);
    }
    return rank;
  }

  template <bool Edge>
  FV_INLINE void enter_pack(const typename Fused::Inputs& inputs, int pack, int count) {
    typename Fused::Kept kept = {};
    typename Fused::Picks picks = {};
    State of_lane = fused.no_state();
    unrolled<width>([&](int j) FV_LAMBDA {
      if (Edge && j >= count) return;
      const State item = fused.enter(inputs, kept, picks, first_of(pack), j);
      of_lane = j == 0 ? item : fused.combine(of_lane, item);
    });
    fused.park(kept, place_of(pack));

    if constexpr (Fused::state_commutes) {
      state = fused.combine(state, of_lane);
    } else {
      const State of_pack = warp_fold(fused, of_lane);
      if (lane_number() == 0) state = fused.combine(state, of_pack);
    }

    unrolled<Fused::filters>([&](int filter) FV_LAMBDA {
      int place = rank_in_strip(picks.keeps[filter], picked[filter]);
      unrolled<width>([&](int j) FV_LAMBDA {
        if (picks.keeps[filter][j]) fused.stash(filter, picks, j, place++);
      });
    });
  }

  // Lane 0 holds the result.
  FV_INLINE Carry enter() {
    this->enter_packs(*this);
    if constexpr (Fused::scans && Fused::state_commutes) state = warp_fold(fused, state);
    return fused.carry_of(state, picked);
  }

  template <bool Edge>
  FV_INLINE void leave_pack(const typename Fused::LateInputs& inputs, int pack, int count) {
    const i64 first = first_of(pack);
    typename Fused::Kept kept;
    fused.unpark(kept, place_of(pack));

    State items[width], running = state;
    if constexpr (Fused::scans) {
      State of_lane;
      unrolled<width>([&](int j) FV_LAMBDA {
        items[j] = !Edge || j < count ? fused.item(kept, first, j) : fused.no_state();
        of_lane = j == 0 ? items[j] : fused.combine(of_lane, items[j]);
      });
      running = scan_lanes(fused, state, of_lane);
    }

    typename Fused::Outputs outputs;
    Total of_pack = fused.no_total();
    unrolled<width>([&](int j) FV_LAMBDA {
      if (Edge && j >= count) return;
      const State before = running;
      running = fused.combine(before, items[j]);
      const Total item = fused.leave(kept, inputs, outputs, before, running, first, j);
      of_pack = j == 0 ? item : fused.combine(of_pack, item);
    });
    fused.template store<Edge>(outputs, first, count);

    if constexpr (!Fused::total_commutes) of_pack = warp_fold(fused, of_pack);
    if (Fused::total_commutes || lane_number() == 0) total = fused.combine(total, of_pack);
  }

  FV_INLINE void rarely_leave_edge() {
#pragma unroll 1
    for (int pack = 0; this->has(pack); ++pack) {
      typename Fused::LateInputs inputs;
      const int count = pack_count(fused, first_of(pack));
      if (count != 0) fused.template load_late<true>(inputs, first_of(pack), count);
      leave_pack<true>(inputs, pack, count);
    }
  }

  FV_INLINE void leave_packs() {
    if (!this->interior()) return rarely_leave_edge();
#pragma unroll 1
    for (int pack = 0; pack < Fused::packs; pack += Fused::late_packs_in_flight) {
      typename Fused::LateInputs inputs[Fused::late_packs_in_flight];
      unrolled<Fused::late_packs_in_flight>(
          [&](int i) FV_LAMBDA { fused.template load_late<false>(inputs[i], first_of(pack + i), width); });
      unrolled<Fused::late_packs_in_flight>([&](int i)
                                                FV_LAMBDA { leave_pack<false>(inputs[i], pack + i, width); });
    }
  }

  // `before` is the total of everything before this warp. Lane 0 holds the result: the warp's reductions.
  FV_INLINE Total leave(const Carry& before) {
    if constexpr (Fused::filters != 0) {
      unrolled<Fused::filters>([&](int filter) FV_LAMBDA {
        for (int rank = lane_number(); rank < picked[filter]; rank += 32) {
          fused.emit(filter, rank, before.counts[filter] + rank);
        }
      });
    }
    if constexpr (Fused::has_epilogue) {
      state = before;
      leave_packs();
      if constexpr (Fused::holds_late_faults) fused.held.rarely_record(fused.faults);
      fused.flush_pending();
      if constexpr (Fused::reduces && Fused::total_commutes) total = warp_fold(fused, total);
    }
    return total;
  }

  FV_INLINE void finish(const Carry& all) { fused.finish(total, all); }
};

template <class Fused, class Arguments>
FV_INLINE void run_scan(const Arguments& arguments) {
  run_tiles<ScanWalker<Fused>, Fused>(arguments);
}

}  // namespace fv
