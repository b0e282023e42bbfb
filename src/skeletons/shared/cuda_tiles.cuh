// The single walk that scans, filters and keyed reductions share. A warp owns consecutive packs of a tile.
// Its walker enters them, which gives their total, and after the look-back leaves them, knowing all before
// them. In between it has a strip of shared memory to itself.

namespace fv {

template <class Fused>
struct WarpPacks {
  static constexpr int width = Fused::width, stride = 32 * width, elements = stride * Fused::packs;

  Fused& fused;
  i64 begin;  // of this warp's elements

  FV_INLINE bool interior() const { return is_interior(fused, begin, begin + elements); }
  FV_INLINE bool has(int pack) const { return pack < Fused::packs && begin + pack * stride < fused.length; }
  FV_INLINE i64 first_of(int pack) const { return begin + lane_number() * width + pack * stride; }

  template <class Walker>
  FV_INLINE void rarely_enter_edge(Walker& walker) {
#pragma unroll 1
    for (int pack = 0; has(pack); ++pack) {
      typename Fused::Inputs inputs;
      const int count = pack_count(fused, first_of(pack));
      if (count != 0) fused.template load<true>(inputs, first_of(pack), count);
      walker.template enter_pack<true>(inputs, pack, count);
    }
  }

  // Loads each pack and hands it to the walker's `enter_pack`.
  template <class Walker>
  FV_INLINE void enter_packs(Walker& walker) {
    if (interior()) {
#pragma unroll 1
      for (int pack = 0; pack < Fused::packs; pack += Fused::packs_in_flight) {
        typename Fused::Inputs inputs[Fused::packs_in_flight];
        const i64 first = first_of(pack);
        assume_interior<Fused>(first);
        unrolled<Fused::packs_in_flight>(
            [&](int i) FV_LAMBDA { fused.template load<false>(inputs[i], first + i * stride, width); });
        unrolled<Fused::packs_in_flight>(
            [&](int i) FV_LAMBDA { walker.template enter_pack<false>(inputs[i], pack + i, width); });
      }
    } else {
      rarely_enter_edge(walker);
    }
    rarely_report(fused, first_of(0), stride, Fused::packs);
  }
};

// Takes each lane's total of a pack. Gives the state before this lane, and moves `state` past the pack.
template <class Fused, class State>
FV_INLINE State scan_lanes(Fused& fused, State& state, const State& of_lane) {
  const State up_to_lane = warp_scan(fused, of_lane);
  State earlier_lanes = up_to_lane;
  const bool present = shuffle_from_below(earlier_lanes, 1);
  const State before = combine_if(fused, present, state, earlier_lanes, state);
  state = fused.combine(state, shuffle<From::Lane>(up_to_lane, 31));
  return before;
}

template <class Walker, class Fused, class Arguments>
FV_INLINE void run_tiles(const Arguments& arguments) {
  using Carry = typename Fused::Carry;
  const Services& services = arguments.services;
  __shared__ u32 ticket;
  __shared__ Carry of_warp[Fused::threads / 32 + 1];

  if (threadIdx.x == 0) ticket = take_tile(services);
  Fused fused(arguments, block_memory() + warp_number() * (Fused::tile_bytes / (Fused::threads / 32)));
  __syncthreads();
  const int warps = warp_count();
  const u32 tile = ticket;
  const i64 tile_begin = i64(tile) * (warps * Walker::elements);
  if (tile != 0 && tile_begin >= fused.length) return;

  Walker walker(fused, tile_begin + warp_number() * Walker::elements);
  const Carry entered = walker.enter();
  if (lane_number() == 0) of_warp[warp_number()] = entered;
  __syncthreads();

  // Warp 0 turns each warp's total into the total of everything before that warp, and adds the tile's end.
  if (warp_number() == 0) {
    const int lane = lane_number();
    const Carry up_to_warp = warp_scan(fused, lane < warps ? of_warp[lane] : fused.no_carry());
    const Carry of_tile = shuffle<From::Lane>(up_to_warp, warps - 1);
    const Carry before_tile = shuffle<From::Lane>(look_back(fused, services, tile, of_tile), 0);
    __syncwarp();
    if (lane == 0) of_warp[0] = before_tile;
    if (lane < warps) of_warp[lane + 1] = fused.combine(before_tile, up_to_warp);
  }
  __syncthreads();
  typename Fused::Total total = walker.leave(of_warp[warp_number()]);

  const bool ends = threadIdx.x == 0 && tile_begin + warps * Walker::elements >= fused.length;
  if constexpr (Fused::reduces) {
    // The block that finishes need not be the last tile's, so the grand total goes through memory.
    auto* grand_total = reinterpret_cast<Carry*>(services.scratch);
    if (ends) *grand_total = of_warp[warps];
    const u32 tiles = ((larger<i64>(1, fused.length) - 1) / Walker::elements >> (__ffs(warps) - 1)) + 1;
    if (grid_fold(fused, total, tile, tiles, services)) fused.finish(total, *grand_total);
  } else if (ends) {
    walker.finish(of_warp[warps]);
  }
}

}  // namespace fv
