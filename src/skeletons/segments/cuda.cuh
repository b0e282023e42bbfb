// A block per piece of the path. It scans its elements in shared memory, afresh after each segment's end; the
// total of a segment is then at its last element. Only the first segment needs the look-back.
//
// Each thread has its own `Fused`, whose `length` counts segments, of `item_count` items. It calls:
//   offset                   for any segment up to `length`, as often as it likes
//   load_direct, item        for its items; at the end of a piece, for the last item more than once
//   report_faults            for each of those, if one has raised `suspect`
//   load_late, leave, store  once for each of its segments; then `flush_pending`
// One thread calls `finish`. A launch that only finds the splits calls nothing but `offset`.

namespace fv {

// The total of the segment that is open at the end of a piece of the path.
template <class Fused>
struct OpenSegments {
  struct Open {
    typename Fused::State state;
    u32 starts_here;
  };
  static constexpr bool harmless_operators = Fused::harmless_operators;
  Fused& fused;

  FV_INLINE Open no_carry() const { return {fused.no_state(), 0}; }
  FV_INLINE Open combine(const Open& a, const Open& b) const {
    Open result = b;
    if (b.starts_here == 0) result = {fused.combine(a.state, b.state), a.starts_here};
    return result;
  }
};

// A thread scans `Fused::packs` consecutive elements, and a warp loads those of its threads. One more place
// after each thread's spreads them over the memory banks, and later holds what is open before them.
template <class Fused>
struct SegmentTile {
  using State = typename Fused::State;
  using Piece = typename Path<Fused>::Piece;
  static constexpr int packs = Fused::packs, in_flight = Fused::packs_in_flight;

  Fused& fused;
  Piece piece;
  State* places;

  FV_INLINE State& element(u32 i) const { return places[i + i / packs]; }
  FV_INLINE State& before_thread(u32 thread) const { return places[thread * (packs + 1) + packs]; }
  FV_INLINE int warp_first() const { return warp_number() * 32 * packs; }

  // Past the end a lane repeats the last element, so that no branch parts the loads.
  template <bool Edge>
  FV_INLINE void load_batch(int first) {
    State loaded[in_flight];
    State* const to = &element(first);
    const i64 from = piece.first + first;
    const auto position = [&](int pack) FV_LAMBDA {
      return Edge ? piece.first + smaller(first + 32 * pack, piece.count - 1) : from + 32 * pack;
    };
    typename Fused::Direct direct[in_flight];
    unrolled<in_flight>([&](int pack) FV_LAMBDA { fused.load_direct(direct[pack], position(pack)); });
    unrolled<in_flight>([&](int pack) FV_LAMBDA { loaded[pack] = fused.item(direct[pack], position(pack)); });
    unrolled<in_flight>([&](int pack) FV_LAMBDA {
      if (Edge && first + 32 * pack >= piece.count) loaded[pack] = fused.no_state();
      to[pack * (32 + 32 / packs)] = loaded[pack];
    });
  }

  FV_INLINE void rarely_load_last_batch(int first) { load_batch<true>(first); }

  FV_INLINE void rarely_report_items() {
    if constexpr (Fused::defers_faults) {
      const int end = fused.suspect ? smaller(piece.count, warp_first() + 32 * packs) : 0;
#pragma unroll 1
      for (int i = warp_first() + lane_number(); i < end; i += 32) fused.report_faults(piece.first + i);
    }
  }

  FV_INLINE void load() {
#pragma unroll 1
    for (int pack = 0; pack < Fused::packs; pack += Fused::packs_in_flight) {
      const int first = warp_first() + 32 * pack;
      if (first + 32 * in_flight <= piece.count) {
        load_batch<false>(first + lane_number());
      } else {
        rarely_load_last_batch(first + lane_number());
      }
    }
    rarely_report_items();
  }

  // Bit j of `starts` says that a segment starts at this thread's element j. Gives what is open after them.
  FV_INLINE State scan(u32 starts) {
    State open = fused.no_state();
    State* own = &element(threadIdx.x * packs);
#pragma unroll 1
    for (int pack = 0; pack < Fused::packs; pack += Fused::packs_in_flight) {
      unrolled<in_flight>([&](int j) FV_LAMBDA {
        if (starts >> j & 1) open = fused.no_state();
        own[pack + j] = open = fused.combine(open, own[pack + j]);
      });
      starts >>= in_flight;
    }
    return open;
  }

  // The total of the elements from `from` to `to`, which is where a segment ends.
  FV_INLINE State total_of(int from, int to) const {
    if (from >= to) return fused.no_state();
    const u32 thread = u32(to - 1) / packs;
    State total = element(to - 1);
    if (from < int(thread * packs)) total = fused.combine(before_thread(thread), total);
    return total;
  }
};

template <class Fused>
FV_INLINE void rarely_find_all_splits(const Path<Fused>& path, const Services& services) {
  const i64 tile = i64(blockIdx.x) * blockDim.x + threadIdx.x, tile_size = blockDim.x * Fused::packs;
  if (tile * tile_size < path.steps + tile_size || tile == 1) {
    all_splits(services)[tile] = segments_before(path, smaller(tile * tile_size, path.steps));
  }
}

template <class Fused, class Arguments>
FV_INLINE void run_segments(const Arguments& arguments) {
  using Open = typename OpenSegments<Fused>::Open;
  constexpr int packs = Fused::packs;
  const int threads = blockDim.x, warps = warp_count(), tile_size = threads * packs;
  const Services& services = arguments.services;
  __shared__ u32 ticket, starts[Fused::threads];
  __shared__ Open of_warp[Fused::threads / 32];

  Fused fused(arguments, nullptr);
  if (fused.splits != Splits::FindAll && threadIdx.x == 0) ticket = take_tile(services);
  const Path<Fused> path(fused);
  if (fused.splits == Splits::FindAll) return rarely_find_all_splits(path, services);
  starts[threadIdx.x] = 0;
  __syncthreads();
  const u32 tile = ticket;
  const i64 begin = i64(tile) * tile_size, end = smaller(begin + tile_size, path.steps);
  if (tile != 0 && begin >= path.steps) return;

  i64 first_segment, end_segment;
  if (fused.splits == Splits::Found) {
    first_segment = all_splits(services)[tile];
    end_segment = all_splits(services)[tile + 1];
  } else {
    rarely_search_in_block(first_segment, end_segment, [&](int side) FV_LAMBDA {
      return warp_search(0, fused.length,
                         [&](i64 i) FV_LAMBDA { return path.ends_before(i, side == 0 ? begin : end); });
    });
  }
  const i64 segments = end_segment - first_segment;
  const auto piece = path.piece(begin, end, first_segment, end_segment);
  SegmentTile<Fused> items{fused, piece, reinterpret_cast<typename Fused::State*>(block_memory())};

  // A thread asks for its first segment's end before the elements, so that the two trips overlap.
  i64 next_end = threadIdx.x < segments ? fused.offset(first_segment + threadIdx.x + 1) : 0;
  const bool has_items = items.warp_first() < piece.count;
  if (has_items) items.load();
#pragma unroll 1
  for (i64 i = threadIdx.x; i < segments; i += threads) {
    const u32 place = path.place_in(piece, next_end);
    if (i + threads < segments) next_end = fused.offset(first_segment + i + threads + 1);
    atomicOr(starts + place / packs, 1U << place % packs);
  }
  __syncthreads();

  // Each thread scans its own elements, and then learns the total that is open where they start.
  OpenSegments<Fused> opens{fused};
  Open own{fused.no_state(), starts[threadIdx.x] != 0};
  if (has_items) own.state = items.scan(starts[threadIdx.x]);
  const Open up_to_lane = warp_scan(opens, own), before_lane = shuffle<From::Below>(up_to_lane, 1);
  if (lane_number() == 31) of_warp[warp_number()] = up_to_lane;
  __syncthreads();
  const Open up_to_warp = warp_scan(opens, lane_number() < warps ? of_warp[lane_number()] : opens.no_carry());
  Open before = shuffle<From::Lane>(up_to_warp, larger(warp_number() - 1, 0));
  if (warp_number() == 0) before = opens.no_carry();
  items.before_thread(threadIdx.x) = (lane_number() == 0 ? before : opens.combine(before, before_lane)).state;
  __syncthreads();

  Open before_tile = opens.no_carry();  // of use in thread 0
  if (warp_number() == 0)
    before_tile = look_back(opens, services, tile, shuffle<From::Lane>(up_to_warp, warps - 1));

  // Reductions that do not commute need each thread's segments to be consecutive.
  typename Fused::Total total = fused.no_total();
  const int thread_bits = __ffs(threads) - 1;
  const i64 share = (segments + threads - 1) >> thread_bits;
#pragma unroll 1
  for (i64 k = 0; k < share; ++k) {
    const i64 i = Fused::total_commutes ? k * threads + threadIdx.x : threadIdx.x * share + k;
    if (i >= segments) break;
    const int from = path.end_in(piece, first_segment + i - 1), to = path.end_in(piece, first_segment + i);
    typename Fused::State state = items.total_of(i == 0 ? 0 : from, to);
    if (i == 0) state = fused.combine(before_tile.state, state);
    total = fused.combine(total, leave_segment<true>(fused, first_segment + i, state));
  }
  fused.flush_pending();

  bool finishes = threadIdx.x == 0 && tile == 0;
  if constexpr (Fused::reduces) {
    const u32 tiles = ((larger<i64>(1, path.steps) - 1) / packs >> thread_bits) + 1;
    total = warp_fold(fused, total);
    finishes = grid_fold(fused, total, tile, tiles, services);
  }
  if (finishes) fused.finish(total, {});
}

}  // namespace fv
