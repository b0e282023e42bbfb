// Scans and filters in one pass. A warp owns consecutive rows of a tile. On the way in it totals them, and
// leaves in shared memory what the way out needs; after the look-back it scans them and runs everything that
// consumes them.

namespace fv {

template <class Pass>
struct WarpScanner {
  using State = typename Pass::State;
  using Carry = typename Pass::Carry;
  using Total = typename Pass::Total;
  static constexpr int width = Pass::width, stride = 32 * width, elements = stride * Pass::rows;

  Pass& pass;
  i64 begin;                      // of this warp's elements
  State state;                    // of the rows seen so far
  Total total;                    // of the reductions
  int picked[Pass::filters + 1];  // how many elements each filter has put in this warp's strip

  FV_INLINE i64 first_of(int row) const { return begin + row * stride + lane_number() * width; }
  FV_INLINE int place_of(int row) const {
    return warp_number() * elements + row * stride + lane_number() * width;
  }

  template <bool Edge>
  FV_INLINE void enter_row(const typename Pass::Inputs& inputs, int row, int count) {
    typename Pass::Kept kept = {};
    typename Pass::Picks picks = {};
    State of_lane = pass.no_state();
#pragma unroll
    for (int j = 0; j < width; ++j) {
      if (!Edge || j < count)
        of_lane = pass.combine(of_lane, pass.enter(inputs, kept, picks, first_of(row), j));
    }
    pass.park(kept, place_of(row));

    if constexpr (Pass::state_commutes) {
      state = pass.combine(state, of_lane);
    } else {
      const State of_row = warp_fold(pass, of_lane);
      if (lane_number() == 0) state = pass.combine(state, of_row);
    }

#pragma unroll
    for (int filter = 0; filter < Pass::filters; ++filter) {
      int rank = picked[filter];
#pragma unroll
      for (int j = 0; j < width; ++j) {
        const u32 votes = __ballot_sync(all_lanes, picks.keeps[filter][j]);
        rank += __popc(votes & ((1U << lane_number()) - 1));
        picked[filter] += __popc(votes);
      }
#pragma unroll
      for (int j = 0; j < width; ++j) {
        if (picks.keeps[filter][j]) pass.stash(filter, picks, j, warp_number() * elements + rank++);
      }
    }
  }

  // Lane 0 holds the result.
  FV_INLINE Carry enter(bool interior) {
    if (interior) {
#pragma unroll 1
      for (int row = 0; row < Pass::rows; row += Pass::rows_in_flight) {
        typename Pass::Inputs inputs[Pass::rows_in_flight];
#pragma unroll
        for (int i = 0; i < Pass::rows_in_flight; ++i)
          pass.template load<false>(inputs[i], first_of(row + i), width);
#pragma unroll
        for (int i = 0; i < Pass::rows_in_flight; ++i) enter_row<false>(inputs[i], row + i, width);
      }
    } else {
#pragma unroll 1
      for (int row = 0; row < Pass::rows && begin + row * stride < pass.length; ++row) {
        typename Pass::Inputs inputs;
        const int count = row_count(pass, first_of(row));
        if (count != 0) pass.template load<true>(inputs, first_of(row), count);
        enter_row<true>(inputs, row, count);
      }
    }
    if constexpr (Pass::scans && Pass::state_commutes) state = warp_fold(pass, state);
    return pass.carry_of(state, picked);
  }

  template <bool Edge>
  FV_INLINE void leave_row(int row, int count) {
    const i64 first = first_of(row);
    typename Pass::LateInputs inputs;
    if (!Edge || count != 0) pass.template load_late<Edge>(inputs, first, count);
    typename Pass::Kept kept;
    pass.unpark(kept, place_of(row));

    State items[width], running = state;
    if constexpr (Pass::scans) {
      State of_lane = pass.no_state();
#pragma unroll
      for (int j = 0; j < width; ++j) {
        items[j] = !Edge || j < count ? pass.item(kept, first, j) : pass.no_state();
        of_lane = pass.combine(of_lane, items[j]);
      }
      const State up_to_lane = warp_scan(pass, of_lane);
      const State before_lane = shuffle<From::Below>(up_to_lane, 1);
      if (lane_number() != 0) running = pass.combine(state, before_lane);
      state = pass.combine(state, shuffle<From::Lane>(up_to_lane, 31));
    }

    typename Pass::Outputs outputs;
    Total of_row = pass.no_total();
#pragma unroll
    for (int j = 0; j < width; ++j) {
      if (Edge && j >= count) continue;
      const State before = running;
      running = pass.combine(before, items[j]);
      of_row = pass.combine(of_row, pass.leave(kept, inputs, outputs, before, running, first, j));
    }
    pass.template store<Edge>(outputs, first, count);

    if constexpr (!Pass::total_commutes) of_row = warp_fold(pass, of_row);
    if (Pass::total_commutes || lane_number() == 0) total = pass.combine(total, of_row);
  }

  // `before` is the total of everything before this warp. Lane 0 then holds the warp's reductions.
  FV_INLINE void leave(const Carry& before, bool interior) {
    if constexpr (Pass::filters != 0) {
#pragma unroll
      for (int filter = 0; filter < Pass::filters; ++filter) {
        for (int rank = lane_number(); rank < picked[filter]; rank += 32) {
          pass.emit(filter, warp_number() * elements + rank, before.counts[filter] + rank);
        }
      }
    }
    if constexpr (Pass::has_epilogue) {
      state = before;
      if (interior) {
#pragma unroll 2
        for (int row = 0; row < Pass::rows; ++row) leave_row<false>(row, width);
      } else {
#pragma unroll 1
        for (int row = 0; row < Pass::rows && begin + row * stride < pass.length; ++row) {
          leave_row<true>(row, row_count(pass, first_of(row)));
        }
      }
      pass.flush_pending();
      if constexpr (Pass::reduces && Pass::total_commutes) total = warp_fold(pass, total);
    }
  }
};

template <class Pass, class Arguments>
FV_INLINE void run_scan(const Arguments& arguments) {
  using Carry = typename Pass::Carry;
  constexpr int warps = Pass::threads / 32, tile_size = warps * WarpScanner<Pass>::elements;
  const Services& services = arguments.services;
  __shared__ u32 ticket;
  __shared__ Carry of_warp[warps], up_to_tile;

  // Blocks start in no promised order, and a tile must only wait for tiles that are running.
  if (threadIdx.x == 0) ticket = atomicInc(services.counters + 32, gridDim.x - 1);
  Pass pass(arguments, block_memory());
  __syncthreads();
  const u32 tile = ticket, tiles = u32(larger<i64>(1, divide_up(pass.length, tile_size)));
  if (tile >= tiles) return;

  const i64 begin = i64(tile) * tile_size + warp_number() * WarpScanner<Pass>::elements;
  const bool interior = is_interior(pass, begin, begin + WarpScanner<Pass>::elements);
  WarpScanner<Pass> scanner{pass, begin, pass.no_state(), pass.no_total(), {}};
  const Carry entered = scanner.enter(interior);
  if (lane_number() == 0) of_warp[warp_number()] = entered;
  __syncthreads();

  // Warp 0 turns each warp's total into the total of everything before that warp.
  if (warp_number() == 0) {
    const int lane = lane_number();
    const Carry up_to_warp = warp_scan(pass, lane < warps ? of_warp[lane] : pass.no_carry());
    const Carry of_tile = shuffle<From::Lane>(up_to_warp, warps - 1);
    const Carry before_tile = shuffle<From::Lane>(look_back(pass, services, tile, of_tile), 0);
    __syncwarp();
    if (lane == 0) of_warp[0] = before_tile;
    if (lane < warps)
      (lane + 1 < warps ? of_warp[lane + 1] : up_to_tile) = pass.combine(before_tile, up_to_warp);
  }
  __syncthreads();
  scanner.leave(of_warp[warp_number()], interior);

  if constexpr (Pass::reduces) {
    // The block that finishes need not be the last tile's, so the grand total goes through memory.
    auto* grand_total = reinterpret_cast<Carry*>(services.partials);
    if (threadIdx.x == 0 && tile == tiles - 1) *grand_total = up_to_tile;
    u8* partials = services.partials + (sizeof(Carry) + 15) / 16 * 16;
    if (grid_fold(pass, scanner.total, tile, tiles, services.counters, partials)) {
      pass.finish(scanner.total, *grand_total);
    }
  } else if (threadIdx.x == 0 && tile == tiles - 1) {
    pass.finish(scanner.total, up_to_tile);
  }
}

}  // namespace fv
