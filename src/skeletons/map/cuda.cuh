// A block per tile. A thread issues the loads of all its packs before it uses the first.
//
// Each thread has its own `Fused`, and calls:
//   load, element, store  for each of its packs, in that order; `element` once for each element that exists
//   report_faults         before `store`, for each of its elements, if one has raised `suspect`
//   finish                thread 0 of block 0, even with no elements. It waits for no other thread

namespace fv {

template <class Fused, class Consume>
FV_INLINE void rarely_run_edge_packs(Fused& fused, i64 first, int stride, Consume consume) {
#pragma unroll 1
  for (int pack = 0; pack < Fused::packs; ++pack, first += stride) {
    typename Fused::Total total = fused.no_total();
    if (const int count = pack_count(fused, first)) {
      typename Fused::Inputs inputs;
      typename Fused::Outputs outputs = {};
      fused.template load<true>(inputs, first, count);
      total = compute_pack<true>(fused, inputs, outputs, first, count);
      rarely_report(fused, first, stride, 1);
      fused.template store<true>(outputs, first, count);
    }
    consume(total);
  }
}

// Runs this thread's packs, `stride` elements apart, and hands what each adds to the reductions to `consume`.
template <class Fused, class Consume>
FV_INLINE void run_packs(Fused& fused, i64 first, int stride, bool interior, Consume consume) {
  if (!interior) return rarely_run_edge_packs(fused, first, stride, consume);
  assume_interior<Fused>(first);
  constexpr int packs = Fused::packs, width = Fused::width;
  typename Fused::Inputs inputs[packs];
  typename Fused::Outputs outputs[packs];
  const auto store = [&](int pack) FV_LAMBDA {
    fused.template store<false>(outputs[pack], first + pack * stride, width);
  };
  unrolled<packs>([&](int pack)
                      FV_LAMBDA { fused.template load<false>(inputs[pack], first + pack * stride, width); });
  unrolled<packs>([&](int pack) FV_LAMBDA {
    consume(compute_pack<false>(fused, inputs[pack], outputs[pack], first + pack * stride, width));
    if constexpr (!Fused::defers_faults) store(pack);
  });
  if constexpr (Fused::defers_faults) {
    rarely_report(fused, first, stride, packs);
    unrolled<packs>(store);
  }
}

template <class Fused, class Arguments>
FV_INLINE void run_map(const Arguments& arguments) {
  constexpr int stride = Fused::threads * Fused::width, tile = stride * Fused::packs;
  Fused fused(arguments, nullptr);
  const i64 begin = i64(blockIdx.x) * tile;
  run_packs(fused, begin + threadIdx.x * Fused::width, stride, is_interior(fused, begin, begin + tile),
            [](const typename Fused::Total&) {});
  if (blockIdx.x == 0 && threadIdx.x == 0) fused.finish(fused.no_total(), {});
}

}  // namespace fv
