// A worker loads a tile of `side` lines by `side` columns in the order of its source, transposes it in its
// cache, and computes it line by line.
//
// Each worker has its own `Fused` and `Kept`. See lines.cuh for the members. For each tile it calls:
//   preload_across               for each column, which asks for what the tile below will load
//   start, load, element         with the inputs of `Phase0`, for each element; then `transpose`
//   start, load, element, store  with the main phase's: `start` for each line, the rest for each element
// The calling thread calls `finish` first.

namespace fv {

// Each round interleaves the two halves, which moves the top bit of every index to the bottom.
template <int Side, class T>
FV_INLINE void transpose_square(T (&square)[Side * Side]) {
  constexpr int half = Side * Side / 2;
  alignas(64) T other[2 * half];
  const auto interleave = [](const T* from, T* to) FV_LAMBDA {
    FV_NO_OVERLAP
    for (int i = 0; i < half; ++i) to[2 * i] = from[i], to[2 * i + 1] = from[half + i];
  };
#pragma GCC unroll 1
  for (int bits = Side; bits > 1; bits /= 4) {
    interleave(square, other);
    bits > 2 ? interleave(other, square) : copy_bytes(square, other, sizeof other);
  }
}

template <class Fused>
FV_INLINE void run_tile(Fused& fused, typename Fused::Kept& kept, i64 number, i64 lines, i64 column,
                        i64 columns) {
  constexpr i64 side = Fused::side;
  typename Fused::Line top;
  fused.start(top, 0, number, 0);
  for (i64 j = 0; j < columns; ++j) {
    // No processor foresees so many short runs.
    fused.preload_across(top, 0, number * fused.period + column + j, column + j, 0, side);
    for_lanes_up_to<side>(lines, [&](i64 own) FV_LAMBDA {
      const i64 position = (number + own) * fused.period + column + j;
      typename Fused::Line line;
      typename Fused::Phase0::Inputs inputs;
      fused.start(line, 0, number + own, 0);
      fused.template load<false>(line, 0, inputs, position, column + j, 1);
      fused.element(line, 0, kept, j * side + own, inputs, position, column + j, 0);
    });
  }
  fused.transpose(kept);
  for (i64 own = 0; own < lines; ++own) {
    typename Fused::Line line;
    fused.start(line, 0, number + own, 0);
    fused.prestore((number + own + 8) * fused.period + column, side);
    typename Fused::Staged staged;
    if (fused.streams) fused.stage(staged, (number + own) * fused.period + column);
    for_lanes_up_to<side>(columns, [&](i64 j) FV_LAMBDA {
      const i64 position = (number + own) * fused.period + column + j;
      typename Fused::Main::Inputs inputs;
      typename Fused::Outputs outputs;
      fused.template load<false>(line, 0, inputs, position, column + j, 1);
      fused.element(line, 0, kept, own * side + j, inputs, outputs, position, column + j, 0);
      fused.template store<false>(outputs, position, 1);
    });
    if (fused.streams) fused.unstage(staged, (number + own) * fused.period + column, columns);
  }
}

template <class Fused, class Arguments>
FV_INLINE void run_tiles(const Arguments& arguments, const Host& host) {
  // A chunk is a square of tiles, so that both its loads and its stores come in long runs.
  constexpr i64 side = Fused::side, span = 4 * side;
  Fused leader(arguments, nullptr);
  leader.finish({}, {});
  const i64 period = leader.period, lines = leader.length / period;
  const i64 across = divide_up(period, span), chunks = divide_up(lines, span) * across;

  run_workers(host, {chunks}, [&](Share& share) {
    Fused fused(arguments, nullptr);
    // Otherwise the rows of a tile are not whole lines of the cache.
    if (period % 16 == 0) fused.choose_stores(host);
    typename Fused::Kept kept = {};
    for (i64 chunk; (chunk = host.take(share)) >= 0;) {
      const i64 top = chunk / across * span, left = chunk % across * span;
      for (i64 column = left; column < smaller(left + span, period); column += side) {
        for (i64 number = top; number < smaller(top + span, lines); number += side)
          run_tile(fused, kept, number, smaller(side, lines - number), column,
                   smaller(side, period - column));
      }
    }
  });
}

}  // namespace fv
