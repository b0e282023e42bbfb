// A block per piece of the path. It scans its elements in shared memory, afresh after each segment's end; the
// total of a segment is then at its last element. Only the first segment needs the look-back.

namespace fv {

// How many segments end before `step`. The lanes probe 32 places at once, and the answer never falls as
// `step` rises, so each segment belongs to one block even if the offsets are bad.
template <class Pass>
FV_INLINE i64 segments_before(const Path<Pass>& path, i64 step) {
  i64 low = 0, high = path.pass.length;
  while (low < high) {
    const i64 stride = divide_up(high - low, 32), probe = low + (lane_number() + 1) * stride - 1;
    const u32 ended = __ballot_sync(all_lanes, probe < high && path.ends_before(probe, step));
    low += __popc(ended & ~(ended + 1)) * stride;
    high = smaller(high, low + stride - 1);
  }
  return low;
}

template <class Pass, class Piece>
FV_INLINE void load_items(Pass& pass, const Piece& piece, typename Pass::State* items) {
  constexpr int in_flight = Pass::rows_in_flight;
#pragma unroll 1
  for (int first = threadIdx.x; first < piece.count; first += in_flight * Pass::threads) {
    // Past the end a thread repeats the last element, and faults wait, so that no branch parts the loads.
    typename Pass::State loaded[in_flight];
    Fault fault = {};
    i64 faulty = 0;
#pragma unroll
    for (int row = 0; row < in_flight; ++row) {
      const i64 element = piece.first + smaller(first + row * Pass::threads, piece.count - 1);
      if (fault.code == 0) faulty = element;
      loaded[row] = pass.item(element, fault);
    }
#pragma unroll
    for (int row = 0; row < in_flight; ++row) {
      if (first + row * Pass::threads < piece.count) items[first + row * Pass::threads] = loaded[row];
    }
    if (fault.code != 0) report(pass.faults, fault.code, fault.value, faulty);
  }
}

template <class Pass, class Arguments>
FV_INLINE void run_segments(const Arguments& arguments) {
  using State = typename Pass::State;
  using Open = typename OpenSegments<Pass>::Open;
  constexpr int threads = Pass::threads, warps = threads / 32, rows = Pass::rows, tile_size = threads * rows;
  const Services& services = arguments.services;
  State* const items = reinterpret_cast<State*>(block_memory());
  State* const before_thread = items + tile_size;
  __shared__ u32 ticket, starts[threads];  // bit j of a thread's word: a segment starts at its element j
  __shared__ i64 splits[2];
  __shared__ Open of_warp[warps];

  if (threadIdx.x == 0) ticket = atomicInc(services.counters + 32, gridDim.x - 1);
  starts[threadIdx.x] = 0;
  Pass pass(arguments, nullptr);
  OpenSegments<Pass> opens{pass};
  const Path<Pass> path(pass);
  __syncthreads();
  const u32 tile = ticket, tiles = u32(larger<i64>(1, divide_up(path.steps, tile_size)));
  if (tile >= tiles) return;

  const i64 begin = i64(tile) * tile_size, end = smaller(begin + tile_size, path.steps);
  for (int side = warp_number(); side < 2; side += warps) {
    const i64 split = segments_before(path, side == 0 ? begin : end);
    if (lane_number() == 0) splits[side] = split;
  }
  __syncthreads();
  const i64 first_segment = splits[0], segments = splits[1] - first_segment;
  const auto piece = path.piece(begin, end, first_segment, splits[1]);
  load_items(pass, piece, items);
  for (i64 i = threadIdx.x; i < segments; i += threads) {
    const int place = path.end_in(piece, first_segment + i);
    atomicOr(starts + place / rows, 1U << place % rows);
  }
  __syncthreads();

  // Each thread scans its own elements, and then learns the total that is open where they start.
  const int mine = threadIdx.x * rows;
  Open own{pass.no_state(), starts[threadIdx.x]};
  if (mine + rows <= piece.count) {
#pragma unroll(Pass::rows_in_flight > 1 ? rows : 1)
    for (int j = 0; j < rows; ++j) {
      if (own.starts_here >> j & 1) own.state = pass.no_state();
      items[mine + j] = own.state = pass.combine(own.state, items[mine + j]);
    }
  } else if (mine <= piece.count) {
#pragma unroll 1
    for (int j = 0; mine + j <= piece.count; ++j) {
      if (own.starts_here >> j & 1) own.state = pass.no_state();
      if (mine + j < piece.count) items[mine + j] = own.state = pass.combine(own.state, items[mine + j]);
    }
  }
  own.starts_here = own.starts_here != 0;
  const Open up_to_lane = warp_scan(opens, own), before_lane = shuffle<From::Below>(up_to_lane, 1);
  if (lane_number() == 31) of_warp[warp_number()] = up_to_lane;
  __syncthreads();
  const Open up_to_warp = warp_scan(opens, lane_number() < warps ? of_warp[lane_number()] : opens.no_carry());
  Open before = shuffle<From::Lane>(up_to_warp, larger(warp_number() - 1, 0));
  if (warp_number() == 0) before = opens.no_carry();
  before_thread[threadIdx.x] = (lane_number() == 0 ? before : opens.combine(before, before_lane)).state;
  __syncthreads();

  Open before_tile = opens.no_carry();  // of use in thread 0
  if (warp_number() == 0)
    before_tile = look_back(opens, services, tile, shuffle<From::Lane>(up_to_warp, warps - 1));

  // Reductions that do not commute need each thread's segments to be consecutive.
  typename Pass::Total total = pass.no_total();
  const i64 share = divide_up(segments, threads);
  for (i64 k = 0; k < share; ++k) {
    const i64 i = Pass::total_commutes ? k * threads + threadIdx.x : threadIdx.x * share + k;
    if (i >= segments) break;
    const int from = i == 0 ? 0 : path.end_in(piece, first_segment + i - 1),
              to = path.end_in(piece, first_segment + i);
    State state = pass.no_state();
    if (from < to) {
      const int thread = (to - 1) / rows;
      state = items[to - 1];
      if (from < thread * rows) state = pass.combine(before_thread[thread], state);
    }
    if (i == 0) state = pass.combine(before_tile.state, state);
    total = pass.combine(total, leave_segment<true>(pass, first_segment + i, state));
  }
  pass.flush_pending();

  bool finishes = threadIdx.x == 0 && tile == 0;
  if constexpr (Pass::reduces) {
    total = warp_fold(pass, total);
    finishes = grid_fold(pass, total, tile, tiles, services.counters, services.partials);
  }
  if (finishes) pass.finish(total, {});
}

}  // namespace fv
