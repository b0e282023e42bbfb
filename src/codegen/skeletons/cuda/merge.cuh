// A block per tile of the output. A sort first orders each tile on its own, then merges runs of doubling
// length.

namespace fv {

// How many of the first `taken` merged items come from the first sequence. The lanes probe 32 places at once.
template <class Pass, class First, class Second>
FV_INLINE i64 warp_split(Pass& pass, First first, Second second, const MergePair& pair, i64 taken) {
  i64 low = larger<i64>(0, taken - pair.second_count), high = smaller(taken, pair.first_count);
  while (low < high) {
    const i64 step = divide_up(high - low, 32), probe = low + (lane_number() + 1) * step - 1;
    const bool more = probe < high && takes_more(pass, first, second, taken, probe);
    low += __popc(__ballot_sync(all_lanes, more)) * step;
    high = smaller(high, low + step - 1);
  }
  return low;
}

// Merges this thread's items of two neighbouring sequences that start at `from`.
template <class Pass, class Item>
FV_INLINE void merge_shared(Pass& pass, const Item* from, int first_count, int count, int begin, Item* to) {
  if (begin >= count) return;
  merge_range(
      pass, [&](int i) { return from[i]; }, first_count, [&](int i) { return from[first_count + i]; },
      count - first_count, begin, smaller(begin + Pass::rows, count),
      [&](int i, const Item& item) { to[i] = item; });
}

template <class Pass, class Arguments>
FV_INLINE void run_merge(const Arguments& arguments) {
  using Item = typename Pass::Item;
  constexpr int tile = Pass::threads * Pass::rows;
  Pass pass(arguments, nullptr);
  if (blockIdx.x == 0 && threadIdx.x == 0) pass.finish({}, {});
  const i64 begin = i64(blockIdx.x) * tile;
  if (begin >= pass.length) return;
  const int count = int(smaller<i64>(tile, pass.length - begin)), mine = threadIdx.x * Pass::rows;
  Item* items = reinterpret_cast<Item*>(block_memory());
  Item* merged = items + tile;

  if (Pass::sorts && pass.run == 0) {
    for (int i = threadIdx.x; i < count; i += Pass::threads) merged[i] = pass.first(begin + i);
    __syncthreads();
    insertion_sort(pass, merged + mine, smaller(Pass::rows, count - mine));
#pragma unroll 1
    for (int run = Pass::rows; run < count; run *= 2) {
      Item* const sorted = merged;
      merged = items;
      items = sorted;
      __syncthreads();
      const int start = mine - mine % (2 * run);
      merge_shared(pass, items + start, smaller(run, count - start), smaller(2 * run, count - start),
                   mine - start, merged + start);
    }
  } else {
    const MergePair pair = pair_at(pass, begin);
    const auto first = [&](i64 i) { return pass.first(pair.start + i); };
    const auto second = [&](i64 i) { return pass.second(pair.second_start + i); };
    const i64 taken = begin - pair.start;
    __shared__ i64 splits[2];
    for (int side = warp_number(); side < 2; side += Pass::threads / 32) {
      const i64 split = warp_split(pass, first, second, pair, taken + side * count);
      if (lane_number() == 0) splits[side] = split;
    }
    __syncthreads();
    const i64 split = splits[0];
    const int first_count = int(larger<i64>(0, smaller<i64>(splits[1] - split, count)));
    for (int i = threadIdx.x; i < count; i += Pass::threads) {
      items[i] = i < first_count ? first(split + i) : second(taken - split + i - first_count);
    }
    __syncthreads();
    merge_shared(pass, items, first_count, count, mine, merged);
  }

  __syncthreads();
  for (int i = threadIdx.x; i < count; i += Pass::threads) pass.put(begin + i, merged[i]);
}

}  // namespace fv
