// A block for each tile of `side` lines by `side` columns. `Kept` is in shared memory, with a spare element
// after each line so that neither order of access meets a bank twice.
//
// Each thread has its own `Fused`. See lines.cuh for the members. It calls:
//   start, load, element         with the inputs of `Phase0`, for some columns of one line
//   start, load, element, store  after a barrier, with the main phase's, for one column of some lines
//   finish                       thread 0 of block 0, which waits for no other

namespace fv {

template <class Fused>
struct Tile {
  static constexpr int side = Fused::side, step = Fused::threads / side;

  Fused& fused;
  typename Fused::Kept& kept;
  i64 number, column;  // of its corner

  FV_INLINE bool has(int line, int j) const {
    return column + j < fused.period && (number + line) * fused.period < fused.length;
  }

  template <bool Edge>
  FV_INLINE void stage() {
    const int own = threadIdx.x % side;
    if (Edge && !has(own, 0)) return;
    typename Fused::Line line;
    fused.start(line, 0, number + own, 0);
    const i64 first = (number + own) * fused.period + column;
    unrolled<Fused::packs>([&](int k) FV_LAMBDA {
      const int j = threadIdx.x / side + k * step;
      if (Edge && !has(own, j)) return;
      typename Fused::Phase0::Inputs inputs;
      fused.template load<true>(line, 0, inputs, first + j, column + j, 1);
      fused.element(line, 0, kept, own * (side + 1) + j, inputs, first + j, column + j, 0);
    });
  }

  template <bool Edge>
  FV_INLINE void compute() {
    const int j = threadIdx.x % side;
#pragma unroll 1
    for (int pack = 0; pack < Fused::packs; pack += Fused::packs_in_flight) {
      unrolled<Fused::packs_in_flight>([&](int k) FV_LAMBDA {
        const int own = threadIdx.x / side + (pack + k) * step;
        if (Edge && !has(own, j)) return;
        const i64 first = (number + own) * fused.period + column + j;
        typename Fused::Line line;
        typename Fused::Main::Inputs inputs;
        typename Fused::Outputs outputs;
        fused.start(line, 0, number + own, 0);
        fused.template load<true>(line, 0, inputs, first, column + j, 1);
        fused.element(line, 0, kept, own * (side + 1) + j, inputs, outputs, first, column + j, 0);
        fused.template store<true>(outputs, first, 1);
      });
    }
  }

  template <bool Edge>
  FV_INLINE void run() {
    stage<Edge>();
    __syncthreads();
    compute<Edge>();
  }
  FV_INLINE void rarely_run_edge() { run<true>(); }
};

template <class Fused, class Arguments>
FV_INLINE void run_tiles(const Arguments& arguments) {
  constexpr int side = Fused::side;
  __shared__ typename Fused::Kept kept;
  Fused fused(arguments, nullptr);
  if (blockIdx.x == 0 && threadIdx.x == 0) fused.finish({}, {});
  const u32 across = u32(divide_up(fused.period, side));
  Tile<Fused> tile{fused, kept, i64(blockIdx.x / across) * side, i64(blockIdx.x % across) * side};
  if (!tile.has(side - 1, side - 1)) return tile.rarely_run_edge();
  tile.template run<false>();
}

}  // namespace fv
