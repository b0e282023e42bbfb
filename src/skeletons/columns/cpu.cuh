// A task is a strip of columns in a piece of `height` lines. The strip's totals stay in the first cache.
//
// Each worker has its own `Fused`, whose only fold is `Phase0`. See lines.cuh for the members. It calls:
//   start                for each line of a task; `preload` for any position
//   load, element, keep  for each element, going down its column; then that element's main phase, and `store`
//   settle, end          for each column of a task
// The calling thread calls `finish` first.

namespace fv {

template <class Fused, int Strip>
FV_INLINE void fold_strip(Fused& fused, i64 number, i64 end, i64 column, i64 count, i64 place) {
  using Phase = typename Fused::Phase0;
  typename Phase::template States<Strip> totals;
  const auto add = [&](auto& line, i64 first, i64 j, auto before) FV_LAMBDA {
    typename Phase::Inputs inputs;
    typename Fused::Main::Inputs late;
    typename Fused::Kept kept;
    typename Fused::Outputs outputs;
    fused.template load<false>(line, 0, inputs, first + j, column + j, 1);
    auto after = fused.combine(before, fused.element(line, 0, kept, 0, inputs, first + j, column + j, 0));
    fused.keep(kept, 0, before, after);
    fused.template load<false>(line, 0, late, first + j, column + j, 1);
    fused.element(line, 0, kept, 0, late, outputs, first + j, column + j, 0);
    fused.template store<false>(outputs, first + j, 1);
    return after;
  };

  for_lanes(count, [&](i64 j) FV_LAMBDA { totals.set(j, fused.none(Phase{})); });
  // Several lines at once spare the totals most of their trips through the cache.
  constexpr int together = Fused::packs >= 4096 ? 4 : 1;
  for (; number + together <= end; number += together) {
    typename Fused::Line lines[together];
    const i64 first = number * fused.period + column;
    // Short whole lines follow each other in memory.
    if (count == fused.period && together * count <= Fused::preload_distance)
      fused.preload(first + Fused::preload_distance, together * count);
    unrolled<together>([&](int i) FV_LAMBDA { fused.start(lines[i], 0, number + i, 0); });
    for_lanes(count, [&](i64 j) FV_LAMBDA {
      auto total = totals.get(j);
      unrolled<together>([&](int i) FV_LAMBDA { total = add(lines[i], first + i * fused.period, j, total); });
      totals.set(j, total);
    });
  }
  for (; together > 1 && number < end; ++number) {
    typename Fused::Line line;
    fused.start(line, 0, number, 0);
    for_lanes(count, [&](i64 j) FV_LAMBDA {
      totals.set(j, add(line, number * fused.period + column, j, totals.get(j)));
    });
  }
  for_lanes(count, [&](i64 j) FV_LAMBDA {
    typename Fused::Line line;
    fused.settle(line, 0, place + j, totals.get(j));
    fused.end(line, 0, place + j);
  });
}

template <class Fused, class Arguments>
FV_INLINE void run_columns(const Arguments& arguments, const Host& host) {
  constexpr int widest = sizeof(typename Fused::Phase0::State) <= 16 ? 4096 : 512;
  Fused leader(arguments, nullptr);
  leader.finish({}, {});
  const i64 period = leader.period, height = leader.height;
  const i64 pieces = divide_up(height, column_piece), all_pieces = leader.length / (period * height) * pieces;
  // Whole lines are one stream from memory, if there are enough pieces to go round.
  const i64 strip = all_pieces >= 2 * host.threads ? widest : widest / 4;
  const i64 strips = divide_up(period, strip), tasks = all_pieces * strips;
  const i64 chunk_size = divide_up(Fused::packs, smaller<i64>(period, strip) * smaller(height, column_piece));
  const i64 chunks = divide_up(tasks, chunk_size);

  run_workers(host, {chunks, Fused::chunk_order, leader.length}, [&](Share& share) {
    Fused fused(arguments, nullptr);
    for (i64 chunk; (chunk = host.take(share)) >= 0;) {
      for (i64 task = chunk * chunk_size; task < smaller((chunk + 1) * chunk_size, tasks); ++task) {
        const i64 piece = task / strips, column = task % strips * strip, outer = piece / pieces;
        const i64 number = outer * height + piece % pieces * column_piece;
        fold_strip<Fused, widest>(fused, number, smaller(number + column_piece, (outer + 1) * height), column,
                                  smaller<i64>(strip, period - column), piece * period + column);
      }
    }
  });
}

}  // namespace fv
