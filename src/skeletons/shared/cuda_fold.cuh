// Folds a value from every warp of a grid, in one launch and in a fixed order.

namespace fv {

// Takes a value from lane 0 of each warp. Thread 0 holds the result.
template <class Fused>
FV_INLINE typename Fused::Total block_fold(Fused& fused, typename Fused::Total total) {
  __shared__ typename Fused::Total of_warp[Fused::threads / 32];
  if (lane_number() == 0) of_warp[warp_number()] = total;
  __syncthreads();
  if (warp_number() != 0) return total;
  return warp_fold(fused, lane_number() < warp_count() ? of_warp[lane_number()] : fused.no_total());
}

template <class Fused, class Total>
FV_INLINE Total rarely_fold_all(Fused& fused, const Total* partials, u32 count) {
  __threadfence();
  const u32 share = (count + blockDim.x - 1) >> (__ffs(blockDim.x) - 1);
  const u32 end = smaller(count, (threadIdx.x + 1) * share);
  Total total = fused.no_total();
#pragma unroll(sizeof(Total) <= 8 ? 4 : 1)
  for (u32 other = threadIdx.x * share; other < end; ++other) total = fused.combine(total, partials[other]);
  return block_fold(fused, warp_fold(fused, total));
}

// Thread 0 of each of `blocks` blocks has written its share of the partials. The block that arrives last
// folds them all: its thread 0 holds the result, and alone gets true.
template <class Fused>
FV_INLINE bool fold_partials(Fused& fused, typename Fused::Total& total,
                             const typename Fused::Total* partials, u32 count, u32 blocks, u32* arrivals) {
  __shared__ bool last;
  if (threadIdx.x == 0) {
    __threadfence();
    last = atomicInc(arrivals, blocks - 1) == blocks - 1;  // wraps to zero for the next launch
  }
  __syncthreads();
  if (!last) return false;
  total = rarely_fold_all(fused, partials, count);
  return threadIdx.x == 0;
}

// Takes `total` from lane 0 of each warp of block `block` of `blocks`, and ends as `fold_partials`.
template <class Fused>
FV_INLINE bool grid_fold(Fused& fused, typename Fused::Total& total, u32 block, u32 blocks,
                         const Services& services) {
  total = block_fold(fused, total);
  if (blocks == 1) return threadIdx.x == 0;
  auto* partials = reinterpret_cast<typename Fused::Total*>(services.partials);
  if (threadIdx.x == 0) partials[block] = total;
  return fold_partials(fused, total, partials, blocks, blocks, services.counters);
}

}  // namespace fv
