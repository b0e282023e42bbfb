// Maps, reductions and scatters, in chunks that need nothing of each other.
//
// Each worker has its own `Fused`, and calls:
//   clear_bins, choose_stores  first
//   search                     before each `search_span` elements, if it `searches`
//   load, element, store       for each pack; with `lock_step`, `whole_pack` for one that is no edge
//   preload, draw; apply       before and after each block of `lanes` packs
//   take_turns                 after each chunk and at the end, for its `tallies`
//   flush_pending, flush_bins  last
// The calling thread then combines the chunks' totals in their order, and calls `finish`.

namespace fv {

template <class Fused>
FV_INLINE typename Fused::Total run_span(Fused& fused, i64 begin, i64 end) {
  return fold_packs<Fused::preload_distance>(
      fused, begin, end, [&](auto edge, typename Fused::Outputs outputs, i64 first, int count) FV_LAMBDA {
        typename Fused::Inputs inputs;
        fused.template load<edge.value>(inputs, first, count);
        auto of_pack = compute_pack<edge.value>(fused, inputs, outputs, first, count);
        fused.template store<edge.value>(outputs, first, count);
        return of_pack;
      });
}

template <class Fused>
FV_INLINE typename Fused::Total run_chunk(Fused& fused, i64 begin, i64 end) {
  if constexpr (Fused::searches) {
    typename Fused::Searched searched;
    auto total = fused.no_total();
    for (; begin < end; begin += Fused::search_span) {
      const int count = int(smaller<i64>(Fused::search_span, end - begin));
      fused.search(searched, begin, count);
      total = fused.combine(total, run_span(fused, begin, begin + count));
    }
    return total;
  } else {
    return run_span(fused, begin, end);
  }
}

template <class Fused, class Arguments>
FV_INLINE void run_reduce(const Arguments& arguments, const Host& host) {
  Fused leader(arguments, nullptr);
  i64 chunk_size = Fused::packs * Fused::width;
  while (chunk_size * Fused::most_chunks < leader.length) chunk_size *= 2;
  while (chunk_size < Fused::long_chunk && 2 * chunk_size * Fused::least_long_chunks <= leader.length)
    chunk_size *= 2;
  const i64 chunks = divide_up(leader.length, chunk_size);

  auto* partials = reinterpret_cast<typename Fused::Total*>(arguments.services.partials);
  u8* const bins = arguments.services.scratch;
  Turns turns[Fused::tallies + 1];
  run_workers(host, {chunks, Fused::chunk_order, leader.length}, [&](Share& share) {
    Fused fused(arguments, Fused::scatters ? bins + share.worker * leader.bin_bytes : nullptr);
    fused.clear_bins();
    fused.choose_stores(host);
    for (i64 chunk = 0; chunk >= 0; fused.take_turns(turns, chunk, host)) {
      chunk = host.take(share);
      if (chunk < 0) continue;
      const i64 begin = chunk * chunk_size;
      auto total = run_chunk(fused, begin, smaller(begin + chunk_size, fused.length));
      if constexpr (Fused::reduces) partials[chunk] = total;
    }
    fused.flush_pending();
    fused.flush_bins();
  });
  leader.finish(fold_partials(leader, partials, chunks), {});
}

}  // namespace fv
