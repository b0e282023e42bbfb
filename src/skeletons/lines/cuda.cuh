// A team of threads for each line, or for each piece of a long one: a power of two, by the line's length.
// Member m of n has the packs m, m + n, and so on, and keeps in registers what a later phase needs.
//
// Each thread has its own `Fused`, and one `Line` with the lane 0. See lines.cuh for the members. It calls:
//   start, settle         as does every member of its team, with the same total
//   load, element, keep   for each of its elements in each fold
//   load, element, store  for each of its elements in the main phase
//   end                   member 0 only
//   finish                thread 0 of block 0; if it `reduces`, of the block that arrives last

namespace fv {

template <class Fused>
struct Team {
  static constexpr int width = Fused::width, packs = Fused::packs, in_flight = Fused::packs_in_flight;
  static constexpr bool edge = !Fused::packed;

  Fused& fused;
  int size, member;
  int count;          // of the piece's elements; zero for a team with no line
  i64 first, column;  // of the piece
  typename Fused::Line line;
  typename Fused::Kept kept;

  FV_INLINE int offset_of(int pack) const { return (pack * size + member) * width; }
  FV_INLINE int count_of(int pack) const { return smaller(count - offset_of(pack), width); }

  // Calls `use(inputs, pack)` for every pack, also for those past the end, which load nothing.
  template <class Inputs, class Use>
  FV_INLINE void each_pack(Use use) {
    const auto batch = [&](int number) FV_LAMBDA {
      Inputs inputs[in_flight];
      unrolled<in_flight>([&](int i) FV_LAMBDA {
        const int pack = number * in_flight + i, offset = offset_of(pack);
        if (offset < count)
          fused.template load<edge>(line, 0, inputs[i], first + offset, column + offset, count_of(pack));
      });
      unrolled<in_flight>([&](int i) FV_LAMBDA { use(inputs[i], number * in_flight + i); });
    };
    if constexpr (Fused::rolled) {
#pragma unroll 1
      for (int number = 0; number < packs / in_flight; ++number) batch(number);
    } else {
      unrolled<packs / in_flight>(batch);
    }
  }

  // Calls `use(j)` for each element that the pack has.
  template <class Use>
  FV_INLINE void each_element(int pack, Use use) {
    if (offset_of(pack) >= count) return;
    unrolled<width>([&](int j) FV_LAMBDA {
      if (!edge || j < count_of(pack)) use(j);
    });
  }

  template <class Inputs>
  FV_INLINE auto item(const Inputs& inputs, int pack, int j) {
    return fused.element(line, 0, kept, pack * width + j, inputs, first + offset_of(pack),
                         column + offset_of(pack), j);
  }

  // Every `lanes` lanes, a power of two, get the total of their values.
  template <class State>
  FV_INLINE State fold_lanes(State value, int lanes) {
    const int own = lane_number() & (lanes - 1);
    unrolled<5>([&](int step) FV_LAMBDA {
      if (1 << step >= lanes) return;
      const State later = shuffle<From::Above>(value, 1 << step);
      if (Fused::harmless_operators || (own & ((2 << step) - 1)) == 0) value = fused.combine(value, later);
    });
    return shuffle<From::Lane>(value, lane_number() - own);
  }

  // The total up to and with this lane, among every `lanes` lanes.
  template <class State>
  FV_INLINE State scan_lanes(State value, int lanes) {
    const int own = lane_number() & (lanes - 1);
    unrolled<5>([&](int step) FV_LAMBDA {
      if (1 << step < lanes)
        value = combine_if(fused, own >= 1 << step, shuffle<From::Below>(value, 1 << step), value, value);
    });
    return value;
  }

  // Gives lane i the value of warp i's last lane. The team is the block.
  template <class Phase, class State>
  FV_INLINE State of_warps(Phase, const State& value) {
    __shared__ State of_warp[Fused::threads / 32];
    if (lane_number() == 31) of_warp[warp_number()] = value;
    __syncthreads();
    const State own = of_warp[lane_number() & (warp_count() - 1)];
    if constexpr (!Phase::commutes) __syncthreads();  // it is called again for the next pack
    return own;
  }

  template <class Phase>
  FV_INLINE auto fold_in_any_order(Phase phase) {
    auto total = fused.none(phase);
    each_pack<typename Phase::Inputs>([&](const auto& inputs, int pack) FV_LAMBDA {
      each_element(pack, [&](int j) FV_LAMBDA { total = fused.combine(total, item(inputs, pack, j)); });
    });
    if constexpr (Fused::teams_in_warps) {
      return fold_lanes(total, size);
    } else {
      return fold_lanes(of_warps(phase, fold_lanes(total, 32)), warp_count());
    }
  }

  // Gives the total of the members before this one, after `earlier`, and moves that past the team.
  template <class Phase, class State>
  FV_INLINE State scan_team(Phase phase, State& earlier, const State& value) {
    const int lanes = Fused::teams_in_warps ? size : 32;
    const State up_to_lane = scan_lanes(value, lanes);
    State before = earlier;
    if constexpr (Fused::teams_in_warps) {
      earlier = fused.combine(earlier, shuffle<From::Lane>(up_to_lane, lane_number() | (lanes - 1)));
    } else {
      const State up_to_warp = scan_lanes(of_warps(phase, up_to_lane), warp_count());
      before = combine_if(fused, warp_number() != 0, earlier,
                          shuffle<From::Lane>(up_to_warp, larger(warp_number() - 1, 0)), earlier);
      earlier = fused.combine(earlier, shuffle<From::Lane>(up_to_warp, 31));
    }
    return combine_if(fused, (member & (lanes - 1)) != 0, before, shuffle<From::Below>(up_to_lane, 1),
                      before);
  }

  template <class Phase>
  FV_INLINE auto fold_in_order(Phase phase) {
    using State = typename Phase::State;
    State total = fused.none(phase);
    each_pack<typename Phase::Inputs>([&](const auto& inputs, int pack) FV_LAMBDA {
      State items[width], of_pack = fused.none(phase);
      each_element(
          pack, [&](int j) FV_LAMBDA { of_pack = fused.combine(of_pack, items[j] = item(inputs, pack, j)); });
      State running = scan_team(phase, total, of_pack);
      if constexpr (Phase::scans) {
        each_element(pack, [&](int j) FV_LAMBDA {
          const State before = running;
          running = fused.combine(before, items[j]);
          fused.keep(kept, pack * width + j, before, running);
        });
      }
    });
    return total;
  }

  // The line waits in its warp's part of shared memory.
  template <class Phase>
  FV_INLINE auto sort(Phase phase) {
    using State = typename Phase::State;
    u8* const of_warp = block_memory() + warp_number() * (Fused::tile_bytes / (Fused::threads / 32));
    State* const items = reinterpret_cast<State*>(of_warp) + (lane_number() - member) * packs * width;
    each_pack<typename Phase::Inputs>([&](const auto& inputs, int pack) FV_LAMBDA {
      each_element(pack, [&](int j) FV_LAMBDA { items[offset_of(pack) + j] = item(inputs, pack, j); });
    });
    __syncwarp();
    const auto exchange = [&](int i, int j) FV_LAMBDA {
      if (count == 0) return;
      const State a = items[i], b = items[j];
      if (fused.less(b, a)) items[i] = b, items[j] = a;
    };
    sorting_network(int(fused.period), member, size, exchange, [] { __syncwarp(); });
    unrolled<packs>([&](int pack) FV_LAMBDA {
      each_element(pack, [&](int j) FV_LAMBDA {
        fused.keep(kept, pack * width + j, State{}, items[offset_of(pack) + j]);
      });
    });
    __syncwarp();
    return fused.none(phase);
  }

  template <class Phase>
  FV_INLINE auto fold(Phase phase) {
    if constexpr (Phase::sorts) {
      return sort(phase);
    } else if constexpr (Phase::commutes) {
      return fold_in_any_order(phase);
    } else {
      return fold_in_order(phase);
    }
  }

  template <class Phase>
  FV_INLINE void fold_and_settle(Phase phase, i64 place) {
    const auto total = fold(phase);
    if (count != 0) fused.settle(line, 0, place, total);
  }

  FV_INLINE typename Fused::Total feed_sinks() {
    typename Fused::Total total = fused.no_total();
    each_pack<typename Fused::Main::Inputs>([&](const auto& inputs, int pack) FV_LAMBDA {
      const int offset = offset_of(pack);
      typename Fused::Outputs outputs;
      each_element(pack, [&](int j) FV_LAMBDA {
        total = fused.combine(total, fused.element(line, 0, kept, pack * width + j, inputs, outputs,
                                                   first + offset, column + offset, j));
      });
      if (offset < count) fused.template store<edge>(outputs, first + offset, count_of(pack));
    });
    return total;
  }
};

template <class Fused, class Arguments>
FV_INLINE void run_lines(const Arguments& arguments) {
  constexpr int piece = Fused::threads * Fused::packs * Fused::width;
  Fused fused(arguments, nullptr);
  const int team_bits = int(arguments.services.parts);
  const i64 place = (i64(blockIdx.x) * blockDim.x + threadIdx.x) >> team_bits;
  i64 number = place, column = 0;
  if (Fused::in_pieces && fused.period > piece) {
    const u32 pieces = u32(divide_up(fused.period, piece));
    number = blockIdx.x / pieces;
    column = i64(blockIdx.x % pieces) * piece;
  }
  const i64 first = number * fused.period + column;
  const bool has_line = first < fused.length;
  Team<Fused> team{fused,
                   1 << team_bits,
                   int(threadIdx.x & ((1 << team_bits) - 1)),
                   has_line ? int(smaller<i64>(piece, fused.period - column)) : 0,
                   first,
                   column};

  if (has_line) fused.start(team.line, 0, number, place);
  fused.each_fold([&](auto phase) FV_LAMBDA { team.fold_and_settle(phase, place); });
  typename Fused::Total total = team.feed_sinks();
  if (has_line && team.member == 0) total = fused.combine(total, fused.end(team.line, 0, place));

  bool finishes = blockIdx.x == 0 && threadIdx.x == 0;
  if constexpr (Fused::reduces) {
    total = warp_fold(fused, total);
    finishes = grid_fold(fused, total, blockIdx.x, gridDim.x, arguments.services);
  }
  if (finishes) fused.finish(total, {});
}

}  // namespace fv
