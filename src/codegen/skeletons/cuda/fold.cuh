// Folds a value from every warp of a grid, in one launch and in a fixed order.

namespace fv {

// Takes a value from lane 0 of each warp. Thread 0 holds the result.
template <class Pass>
FV_INLINE typename Pass::Total block_fold(Pass& pass, typename Pass::Total total) {
  __shared__ typename Pass::Total of_warp[Pass::threads / 32];
  if (lane_number() == 0) of_warp[warp_number()] = total;
  __syncthreads();
  if (warp_number() != 0) return total;
  return warp_fold(pass, lane_number() < Pass::threads / 32 ? of_warp[lane_number()] : pass.no_total());
}

// Takes `total` from lane 0 of each warp of block `block` of `blocks`. The block that arrives last folds them
// all: its thread 0 holds the result, and alone gets true.
template <class Pass>
FV_INLINE bool grid_fold(Pass& pass, typename Pass::Total& total, u32 block, u32 blocks, u32* arrivals,
                         u8* scratch) {
  total = block_fold(pass, total);
  if (blocks == 1) return threadIdx.x == 0;

  auto* partials = reinterpret_cast<typename Pass::Total*>(scratch);
  __shared__ bool last;
  if (threadIdx.x == 0) {
    partials[block] = total;
    __threadfence();
    last = atomicInc(arrivals, blocks - 1) == blocks - 1;  // wraps to zero for the next launch
  }
  __syncthreads();
  if (!last) return false;

  __threadfence();
  const u32 share = (blocks + Pass::threads - 1) / Pass::threads;
  const u32 end = smaller(blocks, (threadIdx.x + 1) * share);
  total = pass.no_total();
  for (u32 other = threadIdx.x * share; other < end; ++other) total = pass.combine(total, partials[other]);
  total = block_fold(pass, warp_fold(pass, total));
  return threadIdx.x == 0;
}

}  // namespace fv
