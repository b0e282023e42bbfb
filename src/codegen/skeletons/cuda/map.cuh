// A block per tile. A thread issues the loads of all its rows before it uses the first.

namespace fv {

// Runs this thread's rows, `stride` elements apart, and hands what each adds to the reductions to `consume`.
template <class Pass, class Consume>
FV_INLINE void run_rows(Pass& pass, i64 first, int stride, bool interior, Consume consume) {
  if (interior) {
    typename Pass::Inputs inputs[Pass::rows];
#pragma unroll
    for (int row = 0; row < Pass::rows; ++row) {
      pass.template load<false>(inputs[row], first + row * stride, Pass::width);
    }
#pragma unroll
    for (int row = 0; row < Pass::rows; ++row) {
      consume(run_row<false>(pass, inputs[row], first + row * stride, Pass::width));
    }
    return;
  }
#pragma unroll 1
  for (int row = 0; row < Pass::rows; ++row, first += stride) {
    typename Pass::Total total = pass.no_total();
    if (const int count = row_count(pass, first)) {
      typename Pass::Inputs inputs;
      pass.template load<true>(inputs, first, count);
      total = run_row<true>(pass, inputs, first, count);
    }
    consume(total);
  }
}

template <class Pass, class Arguments>
FV_INLINE void run_map(const Arguments& arguments) {
  constexpr int stride = Pass::threads * Pass::width, tile = stride * Pass::rows;
  Pass pass(arguments, nullptr);
  const i64 begin = i64(blockIdx.x) * tile;
  run_rows(pass, begin + threadIdx.x * Pass::width, stride, is_interior(pass, begin, begin + tile),
           [](const typename Pass::Total&) {});
  if (blockIdx.x == 0 && threadIdx.x == 0) pass.finish(pass.no_total(), {});
}

}  // namespace fv
