// A resident grid that walks all tiles, for reductions and for scatters that combine.

namespace fv {

// Blocks stride over the tiles and every thread keeps its own total. Lane 0 holds the warp's.
template <class Pass>
FV_INLINE typename Pass::Total reduce_in_any_order(Pass& pass) {
  using Total = typename Pass::Total;
  constexpr int stride = Pass::threads * Pass::width, tile = stride * Pass::rows;
  Total total = pass.no_total();
#pragma unroll 1
  for (i64 begin = i64(blockIdx.x) * tile; begin < pass.length; begin += i64(gridDim.x) * tile) {
    Total subtotal = pass.no_total();  // summed apart, so that small terms are not lost against the total
    run_rows(pass, begin + threadIdx.x * Pass::width, stride, is_interior(pass, begin, begin + tile),
             [&](const Total& row) { subtotal = pass.combine(subtotal, row); });
    total = pass.combine(total, subtotal);
  }
  return Pass::reduces ? warp_fold(pass, total) : total;
}

// Each warp takes one contiguous range. Lane 0 holds its total.
template <class Pass>
FV_INLINE typename Pass::Total reduce_in_order(Pass& pass) {
  using Total = typename Pass::Total;
  constexpr int stride = 32 * Pass::width, step = stride * Pass::rows, warps = Pass::threads / 32;
  const i64 share = divide_up(divide_up(pass.length, step), i64(gridDim.x) * warps) * step;
  const i64 start = (i64(blockIdx.x) * warps + warp_number()) * share;
  Total total = pass.no_total();
#pragma unroll 1
  for (i64 begin = start; begin < smaller(start + share, pass.length); begin += step) {
    run_rows(pass, begin + lane_number() * Pass::width, stride, is_interior(pass, begin, begin + step),
             [&](const Total& row) {
               const Total rows = warp_fold(pass, row);
               if (lane_number() == 0) total = pass.combine(total, rows);
             });
  }
  return total;
}

template <class Pass, class Arguments>
FV_INLINE void run_reduce(const Arguments& arguments) {
  Pass pass(arguments, block_memory());
  if constexpr (Pass::scatters) {
    pass.clear_bins(threadIdx.x, Pass::threads);
    __syncthreads();
  }

  typename Pass::Total total;
  if constexpr (Pass::total_commutes) {
    total = reduce_in_any_order(pass);
  } else {
    total = reduce_in_order(pass);
  }

  if constexpr (Pass::scatters) {
    pass.flush_pending();
    __syncthreads();
    pass.flush_bins(threadIdx.x, Pass::threads);
  }
  bool finishes = blockIdx.x == 0 && threadIdx.x == 0;
  if constexpr (Pass::reduces) {
    const Services& services = arguments.services;
    finishes = grid_fold(pass, total, blockIdx.x, gridDim.x, services.counters, services.partials);
  }
  if (finishes) pass.finish(total, {});
}

}  // namespace fv
