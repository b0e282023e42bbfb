// Segments and merges cut a path into tiles, and must search memory for where each cut falls. In a long grid
// a launch of its own finds all those splits first, a thread for each, so that no block waits for a search.

namespace fv {

// As skeletons::Splits.
enum class Splits : i32 { SearchInBlock = 0, FindAll = 1, Found = 2 };

FV_INLINE i64* all_splits(const Services& services) { return reinterpret_cast<i64*>(services.scratch); }

// The first number in [low, high) of which `passes` is false, else `high`. The lanes probe 32 places at once.
template <class Passes>
FV_INLINE i64 warp_search(i64 low, i64 high, Passes passes) {
  while (low < high) {
    const i64 stride = divide_up(high - low, 32), probe = low + (lane_number() + 1) * stride - 1;
    const u32 passed = __ballot_sync(all_lanes, probe < high && passes(probe));
    low += __popc(passed & ~(passed + 1)) * stride;
    high = smaller(high, low + stride - 1);
  }
  return low;
}

// Gives every thread `search(0)` and `search(1)`, each of which takes a whole warp.
template <class Search>
FV_INLINE void rarely_search_in_block(i64& first, i64& last, Search search) {
  __shared__ i64 splits[2];
#pragma unroll 1
  for (int side = warp_number(); side < 2; side += warp_count()) {
    const i64 split = search(side);
    if (lane_number() == 0) splits[side] = split;
  }
  __syncthreads();
  first = splits[0];
  last = splits[1];
}

}  // namespace fv
