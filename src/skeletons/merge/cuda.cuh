// A block per tile of the output. A sort first orders each tile on its own, then merges runs of doubling
// length. A tile's items wait in shared memory, and each thread merges `Fused::packs` of them into registers.
//
// Each thread has its own `Fused`, and calls:
//   first, second, less  for any items, as often as it likes
//   put                  once for each position of the output that is its own
//   finish               thread 0 of block 0, before anything is merged
// A launch that only finds the splits calls neither `put` nor `finish`.

namespace fv {

template <class Fused>
struct MergeTile {
  using Item = typename Fused::Item;
  static constexpr int share = Fused::packs, threads = Fused::threads;

  Fused& fused;
  int count;
  Item* items;  // with room for `share` and one more after the tile, which are read but never used
  Item own[share];

  FV_INLINE int own_first() const { return threadIdx.x * share; }

  FV_INLINE void load(i64 first_start, int first_count, i64 second_start) {
    const i64 first = first_start + threadIdx.x, second = second_start - first_count + threadIdx.x;
    const int in_first = first_count - threadIdx.x, in_either = count - threadIdx.x;
    unrolled<share>([&](int k) FV_LAMBDA {
      if (k * threads < in_either) {
        own[k] =
            k * threads < in_first ? fused.first(first + k * threads) : fused.second(second + k * threads);
      }
    });
    unrolled<share>([&](int k) FV_LAMBDA { items[threadIdx.x + k * threads] = own[k]; });
    __syncthreads();
  }

  // Takes this thread's share of merging the items from `start` to `middle` with those from there to `end`.
  FV_INLINE void merge(int start, int middle, int end) {
    const int taken = smaller(own_first(), end) - start;
    const int from_first = merge_split(
        fused, [&](int i) FV_LAMBDA { return items[start + i]; }, middle - start,
        [&](int i) FV_LAMBDA { return items[middle + i]; }, end - middle, taken);
    int i = start + from_first, j = middle + taken - from_first;
    Item a = items[i], b = items[j];
    unrolled<share>([&](int k) FV_LAMBDA {
      if (j < end && (i >= middle || fused.less(b, a))) {
        own[k] = b;
        b = items[++j];
      } else {
        own[k] = a;
        a = items[++i];
      }
    });
  }

  FV_INLINE void share_own() {
    __syncthreads();
    unrolled<share>([&](int k) FV_LAMBDA { items[own_first() + k] = own[k]; });
    __syncthreads();
  }

  // Swapping neighbours at even and odd places in turn is stable, and indexes registers only by constants.
  FV_INLINE void sort_own() {
    unrolled<share>([&](int k) FV_LAMBDA { own[k] = items[own_first() + k]; });
    const int own_count = count - own_first();
    const auto order = [&](int k) FV_LAMBDA {
      if (k + 1 >= own_count || !fused.less(own[k + 1], own[k])) return;
      const Item earlier = own[k + 1];
      own[k + 1] = own[k];
      own[k] = earlier;
    };
#pragma unroll 1
    for (int round = 0; round < share; round += 2) {
      unrolled<share / 2>([&](int pair) FV_LAMBDA { order(2 * pair); });
      unrolled<(share - 1) / 2>([&](int pair) FV_LAMBDA { order(2 * pair + 1); });
    }
  }

  FV_INLINE void rarely_sort(i64 begin) {
    load(begin, count, 0);
    sort_own();
#pragma unroll 1
    for (int team = 1; team * share < count; team *= 2) {
      share_own();
      const int start = smaller<int>((threadIdx.x & -(2 * team)) * share, count);
      merge(start, smaller(start + team * share, count), smaller(start + 2 * team * share, count));
    }
  }

  FV_INLINE void store(i64 begin) {
    share_own();
    unrolled<share>([&](int k) FV_LAMBDA {
      if (int(threadIdx.x) + k * threads < count)
        fused.put(begin + threadIdx.x + k * threads, items[threadIdx.x + k * threads]);
    });
  }
};

template <class Fused>
struct PairReader {
  Fused& fused;
  MergePair pair;

  FV_INLINE auto first() const {
    return [*this](i64 i) FV_LAMBDA { return fused.first(pair.start + i); };
  }
  FV_INLINE auto second() const {
    return [*this](i64 i) FV_LAMBDA { return fused.second(pair.second_start + i); };
  }

  FV_INLINE i64 split(i64 taken) const {
    return merge_split(fused, first(), pair.first_count, second(), pair.second_count, taken);
  }
  FV_INLINE i64 warp_split(i64 taken) const {
    return warp_search(larger<i64>(0, taken - pair.second_count), smaller(taken, pair.first_count),
                       [&](i64 i) FV_LAMBDA { return takes_more(fused, first(), second(), taken, i); });
  }
};

template <class Fused>
FV_INLINE void rarely_find_all_splits(Fused& fused, const Services& services) {
  const i64 tile = i64(blockIdx.x) * Fused::threads + threadIdx.x,
            begin = tile * Fused::threads * Fused::packs;
  if (begin >= fused.length) return;
  const MergePair pair = pair_at(fused, begin);
  all_splits(services)[tile] = PairReader<Fused>{fused, pair}.split(begin - pair.start);
}

template <class Fused, class Arguments>
FV_INLINE void run_merge(const Arguments& arguments) {
  constexpr int tile_size = Fused::threads * Fused::packs;
  const Services& services = arguments.services;
  Fused fused(arguments, nullptr);
  if (fused.splits == Splits::FindAll) return rarely_find_all_splits(fused, services);
  if (blockIdx.x == 0 && threadIdx.x == 0) fused.finish({}, {});
  const i64 begin = i64(blockIdx.x) * tile_size;
  if (begin >= fused.length) return;
  const int count = int(smaller<i64>(tile_size, fused.length - begin));
  MergeTile<Fused> tile{fused, count, reinterpret_cast<typename Fused::Item*>(block_memory())};

  if (Fused::sorts && fused.run == 0) {
    tile.rarely_sort(begin);
  } else {
    const MergePair pair = pair_at(fused, begin);
    const i64 taken = begin - pair.start;
    i64 split, next_split = pair.first_count;
    if (fused.splits == Splits::Found) {
      split = all_splits(services)[blockIdx.x];
      if (taken + count < pair.first_count + pair.second_count)
        next_split = all_splits(services)[blockIdx.x + 1];
    } else {
      rarely_search_in_block(split, next_split, [&](int side) FV_LAMBDA {
        return PairReader<Fused>{fused, pair}.warp_split(taken + side * count);
      });
    }
    const int first_count = int(larger<i64>(0, smaller<i64>(next_split - split, count)));
    tile.load(pair.start + split, first_count, pair.second_start + taken - split);
    tile.merge(0, first_count, count);
  }
  tile.store(begin);
}

}  // namespace fv
