// Maps, reductions and scatters.

namespace fv {

template <class Pass, class Arguments>
FV_INLINE void run_reduce(const Arguments& arguments, const Host& host) {
  Pass leader(arguments, nullptr);
  i64 chunk_size = Pass::rows * Pass::width;
  while (chunk_size * Pass::most_chunks < leader.length) chunk_size *= 2;
  const i64 chunks = divide_up(leader.length, chunk_size);

  // The scratch memory holds a total per chunk, then each worker's private bins.
  auto* partials = reinterpret_cast<typename Pass::Total*>(arguments.services.partials);
  u8* const bins = arguments.services.partials + Pass::partial_bytes * Pass::most_chunks;
  Counter next_chunk, next_worker;
  run_workers(host, chunks, [&] {
    Pass pass(arguments, Pass::scatters ? bins + next_worker.take() * leader.bin_bytes : nullptr);
    pass.clear_bins(0, 1);
    for (i64 chunk; (chunk = next_chunk.take()) < chunks;) {
      const i64 begin = chunk * chunk_size;
      auto total =
          fold_rows<true>(pass, begin, smaller(begin + chunk_size, pass.length),
                          [&](auto edge, typename Pass::Outputs outputs, i64 first, int count) FV_LAMBDA {
                            typename Pass::Inputs inputs;
                            pass.template load<edge.value>(inputs, first, count);
                            return run_row<edge.value>(pass, inputs, first, count, outputs);
                          });
      if constexpr (Pass::reduces) partials[chunk] = total;
    }
    pass.flush_pending();
    pass.flush_bins(0, 1);
  });
  leader.finish(fold_partials(leader, partials, chunks), {});
}

}  // namespace fv
