// A resident grid that walks all tiles, for reductions and for scatters that combine. The elements fall into
// parts, which are totalled apart. Each block takes several, so the grouping does not depend on the grid.
//
// Each thread has its own `Fused`. It calls what a map does for each pack, and:
//   clear_bins     first, if it `scatters`, and then the block waits
//   combine        on any thread; with operands in their order unless `total_commutes`
//   flush_pending  likewise after its last element; the block waits, and calls `flush_bins`
//   finish         thread 0 of the block that arrives last, with the total; as in a map if nothing `reduces`

namespace fv {

// A part strides over the tiles and every thread keeps its own total. Lane 0 holds the warp's.
template <class Fused>
FV_INLINE typename Fused::Total reduce_in_any_order(Fused& fused, u32 part, u32 parts) {
  using Total = typename Fused::Total;
  constexpr int stride = Fused::threads * Fused::width, tile = stride * Fused::packs;
  Total total = fused.no_total();
  const auto add_tile = [&](i64 begin, bool interior) FV_LAMBDA {
    Total subtotal = fused.no_total();  // summed apart, so that small terms are not lost against the total
    run_packs(fused, begin + threadIdx.x * Fused::width, stride, interior,
              [&](const Total& pack) { subtotal = fused.combine(subtotal, pack); });
    total = fused.combine(total, subtotal);
  };
  const i64 step = i64(parts) * tile;
#pragma unroll 1
  for (i64 begin = i64(part) * tile;; begin += step) {
#pragma unroll 1
    for (; is_interior(fused, begin, begin + tile); begin += step) add_tile(begin, true);
    if (begin >= fused.length) break;
    add_tile(begin, false);
  }
  return Fused::reduces ? warp_fold(fused, total) : total;
}

// Each warp takes one contiguous range. Lane 0 holds its total.
template <class Fused>
FV_INLINE typename Fused::Total reduce_in_order(Fused& fused, u32 part, u32 parts) {
  using Total = typename Fused::Total;
  constexpr int stride = 32 * Fused::width, step = stride * Fused::packs, warps = Fused::threads / 32;
  const i64 share = divide_up(divide_up(fused.length, step), i64(parts) * warps) * step;
  const i64 start = (i64(part) * warps + warp_number()) * share;
  Total total = fused.no_total();
#pragma unroll 1
  for (i64 begin = start; begin < smaller(start + share, fused.length); begin += step) {
    run_packs(fused, begin + lane_number() * Fused::width, stride, is_interior(fused, begin, begin + step),
              [&](const Total& pack) {
                const Total packs = warp_fold(fused, pack);
                if (lane_number() == 0) total = fused.combine(total, packs);
              });
  }
  return total;
}

template <class Fused>
FV_INLINE typename Fused::Total reduce_part(Fused& fused, u32 part, u32 parts) {
  if constexpr (Fused::total_commutes) {
    return reduce_in_any_order(fused, part, parts);
  } else {
    return reduce_in_order(fused, part, parts);
  }
}

template <class Fused, class Arguments>
FV_INLINE void run_reduce(const Arguments& arguments) {
  Fused fused(arguments, block_memory());
  if constexpr (Fused::scatters) {
    fused.clear_bins();
    __syncthreads();
  }

  const u32 parts = u32(arguments.services.parts);
  auto* partials = reinterpret_cast<typename Fused::Total*>(arguments.services.partials);
  typename Fused::Total total;
#pragma unroll 1
  for (u32 part = blockIdx.x; part < parts; part += gridDim.x) {
    total = reduce_part(fused, part, parts);
    if constexpr (Fused::reduces) {
      total = block_fold(fused, total);
      if (threadIdx.x == 0) partials[part] = total;
      __syncthreads();  // the next fold reuses this one's shared memory
    }
  }

  if constexpr (Fused::scatters) {
    fused.flush_pending();
    __syncthreads();
    fused.flush_bins();
  }
  bool finishes = blockIdx.x == 0 && threadIdx.x == 0;
  if constexpr (Fused::reduces) {
    if (parts > 1)
      finishes = fold_partials(fused, total, partials, parts, gridDim.x, arguments.services.counters);
  }
  if (finishes) fused.finish(total, {});
}

}  // namespace fv
