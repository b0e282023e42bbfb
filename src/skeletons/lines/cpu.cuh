// A worker runs all phases over a batch of lines, or over one piece of a long line, while that is in its
// cache. Vectors lie along a line, or across the lines if those are tiny.
//
// Each worker has its own `Fused`, `Line` and `Kept`. See lines.cuh for the members. For each batch it calls:
//   start, settle, end   once for each line
//   load, element, keep  for each element in each fold, and for some near a line's end twice
//   narrow               once for each line, if it `has_border`
//   load, element, store once for each element in the main phase, with `Inside` set within that interior
// The calling thread then combines the chunks' totals, and calls `finish`.

namespace fv {

// A mask from memory, as g++ would split a loop that compares its counter, and leave both parts scalar.
constexpr i32 zeros_then_ones[32] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                     1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

template <class Fused>
struct Batch {
  using Total = typename Fused::Total;
  using Totals = typename Fused::template Totals<Fused::lanes>;
  static constexpr i64 batch = Fused::batch, width = Fused::fold_width, spread = 8;

  Fused& fused;
  typename Fused::Line& line;
  typename Fused::Kept& kept;
  i64 place, first, column;  // of the first line's total and element
  i64 lines, count;

  FV_INLINE i64 slot(i64 lane, i64 j) const {
    return Fused::across_lines ? j * batch + lane : lane * count + j;
  }
  FV_INLINE i64 position(i64 lane, i64 j) const { return first + lane * fused.period + j; }

  template <class Phase>
  FV_INLINE auto item(Phase, i64 lane, i64 j) {
    typename Phase::Inputs inputs;
    fused.template load<false>(line, lane, inputs, position(lane, j), column + j, 1);
    return fused.element(line, lane, kept, slot(lane, j), inputs, position(lane, j), column + j, 0);
  }

  template <class Phase, class States>
  FV_INLINE void fold_across_lines(Phase phase, States& totals) {
    for_lanes(lines, [&](i64 lane) FV_LAMBDA { totals.set(lane, fused.none(phase)); });
    for (i64 j = 0; j < count; ++j) {
      for_lanes(lines, [&](i64 lane) FV_LAMBDA {
        auto before = totals.get(lane), after = fused.combine(before, item(phase, lane, j));
        fused.keep(kept, slot(lane, j), before, after);
        totals.set(lane, after);
      });
    }
  }

  // Each line has `width` totals side by side. It folds them to `spread`, and the whole batch does the rest.
  template <class Phase, class States>
  FV_INLINE void fold_in_any_order(Phase phase, States& totals) {
    for (i64 lane = 0; lane < lines; ++lane) {
      typename Phase::template States<width> held, own;
      for_vectors<width>([&](i64 k) FV_LAMBDA { own.set(k, fused.none(phase)); });
      copy_lanes(held, own);
      i64 j = 0;
      for (; j + width <= count; j += width) {
        // Memory would be idle in the later folds. The processor foresees the first by itself, in a long
        // line.
        if constexpr (width == 16 || (Phase::is_last && (Fused::has_main || !Phase::is_first)))
          fused.preload(position(lane, j) + lines * count, width);
        if constexpr (Phase::is_last) fused.prestore(position(lane, j), width);
        update_lanes<width, Fused::rolled>(held, [&](auto total, i64 k) FV_LAMBDA {
          return fused.combine(total, item(phase, lane, j + k));
        });
      }
      copy_lanes(own, held);
      if constexpr (width == 16) {
        // One more whole vector, of which some elements are counted already, beats a scalar tail.
        const i32* is_new = zeros_then_ones + (count - j);
        if (j < count) {
          typename Phase::template States<width> last;
          for_lanes(width, [&](i64 k) FV_LAMBDA {
            last.set(k, fused.pick(is_new[k] != 0, item(phase, lane, count - width + k), fused.none(phase)));
          });
          for_lanes(width, [&](i64 k) FV_LAMBDA { own.set(k, fused.combine(own.get(k), last.get(k))); });
        }
      } else {
        for_lanes(count - j,
                  [&](i64 k) FV_LAMBDA { own.set(k, fused.combine(own.get(k), item(phase, lane, j + k))); });
      }
      for_lanes(spread, [&](i64 k) FV_LAMBDA {
        auto total = own.get(k);
        unrolled<width / spread, 1>(
            [&](int part) FV_LAMBDA { total = fused.combine(total, own.get(k + part * spread)); });
        totals.set(lane * spread + k, total);
      });
    }
#pragma GCC unroll 1
    for (i64 each = spread / 2; each > 0; each /= 2) {
      for_lanes(lines * each, [&](i64 i) FV_LAMBDA {
        totals.set(i, fused.combine(totals.get(2 * i), totals.get(2 * i + 1)));
      });
    }
  }

  // The items are computed in vectors, and only the operator runs in a chain.
  template <class Phase, class States>
  FV_INLINE void fold_in_order(Phase phase, States& totals) {
    constexpr i64 block = 128;
    typename Phase::template States<block> items;
    for (i64 lane = 0; lane < lines; ++lane) {
      auto total = fused.none(phase);
      for (i64 j = 0; j < count; j += block) {
        const i64 some = smaller(block, count - j);
        for_lanes(some, [&](i64 k) FV_LAMBDA { items.set(k, item(phase, lane, j + k)); });
        for (i64 k = 0; k < some; ++k) {
          auto before = total;
          total = fused.combine(before, items.get(k));
          fused.keep(kept, slot(lane, j + k), before, total);
        }
      }
      totals.set(lane, total);
    }
  }

  // All lines go through the network together, one in each lane. Spare lanes repeat the first line.
  template <class Phase>
  FV_INLINE void sort(Phase phase) {
    typename Phase::template States<batch*(Fused::across_lines ? tiny_line : short_line)> items;
    for (i64 lane = 0; lane < batch; ++lane) {
      if (lane < lines)
        for_lanes(count, [&](i64 j) FV_LAMBDA { items.set(j * batch + lane, item(phase, lane, j)); });
      if (lane >= lines)
        for_lanes(count, [&](i64 j) FV_LAMBDA { items.set(j * batch + lane, items.get(j * batch)); });
    }
    const auto exchange = [&](i64 i, i64 j) FV_LAMBDA {
      for_lanes(batch, [&](i64 lane) FV_LAMBDA {
        auto a = items.get(i * batch + lane), b = items.get(j * batch + lane);
        const bool swaps = fused.less(b, a);
        items.set(i * batch + lane, fused.pick(swaps, b, a));
        items.set(j * batch + lane, fused.pick(swaps, a, b));
      });
    };
    sorting_network(int(count), 0, 1, exchange, [] {});
    for (i64 lane = 0; lane < lines; ++lane)
      for_lanes(count,
                [&](i64 j) FV_LAMBDA { fused.keep(kept, slot(lane, j), {}, items.get(j * batch + lane)); });
  }

  template <class Phase>
  FV_INLINE void fold(Phase phase) {
    typename Phase::template States<Fused::across_lines ? batch : batch * spread> totals;
    if constexpr (Phase::sorts) {
      sort(phase);
    } else if constexpr (Fused::across_lines) {
      fold_across_lines(phase, totals);
    } else if constexpr (Phase::commutes) {
      fold_in_any_order(phase, totals);
    } else {
      fold_in_order(phase, totals);
    }
    for_lanes(lines, [&](i64 lane) FV_LAMBDA {
      fused.settle(line, lane, place + lane, Phase::sorts ? fused.none(phase) : totals.get(lane));
    });
  }

  FV_INLINE void feed_sinks(Totals& totals) {
    const auto feed = [&](auto inside, i64 lane, i64 j, i64 k) FV_LAMBDA {
      typename Fused::Main::Inputs inputs;
      typename Fused::Outputs outputs;
      fused.template load<false>(line, lane, inputs, position(lane, j), column + j, 1);
      auto own = fused.template element<inside.value>(line, lane, kept, slot(lane, j), inputs, outputs,
                                                      position(lane, j), column + j, 0);
      fused.template store<false>(outputs, position(lane, j), 1);
      if constexpr (Fused::reduces) totals.set(k, fused.combine(totals.get(k), own));
    };
    const auto feed_run = [&](auto inside, i64 lane, i64 begin, i64 end) FV_LAMBDA {
      if constexpr (Fused::reduces) {
        for (i64 j = begin; j < end; j += Fused::lanes)
          for_lanes(smaller<i64>(Fused::lanes, end - j),
                    [&](i64 k) FV_LAMBDA { feed(inside, lane, j + k, k); });
      } else if constexpr (Fused::has_border && !inside.value) {
        // A border is mostly one vector, for which a loop of any length takes too long to set up.
#pragma GCC unroll 1
        for (; begin + 16 <= end; begin += 16)
          for_lanes(16, [&](i64 k) FV_LAMBDA { feed(inside, lane, begin + k, 0); });
        for_steps(end - begin, [&](i64 k) FV_LAMBDA { feed(inside, lane, begin + k, 0); });
      } else {
        const i64 start = position(lane, 0);
        in_stages(fused, start + begin, start + end, [&](i64 from, i64 to) FV_LAMBDA {
          for_lanes(to - from, [&](i64 k) FV_LAMBDA { feed(inside, lane, from - start + k, 0); });
        });
      }
    };
    if constexpr (Fused::across_lines) {
      for (i64 j = 0; j < count; ++j)
        for_lanes(lines, [&](i64 lane) FV_LAMBDA { feed(Flag<false>{}, lane, j, lane); });
    } else if constexpr (Fused::has_border) {
      for (i64 lane = 0; lane < lines; ++lane) {
        Interior inside{0, count};
        fused.narrow(inside, line, lane, column, 0);
        // In whole vectors, which are aligned if the line is, and leave no scalar tails.
        inside.end = inside.end / 16 * 16;
        inside.begin = smaller(divide_up(inside.begin, 16) * 16, inside.end);
        feed_run(Flag<true>{}, lane, inside.begin, inside.end);
#pragma GCC unroll 1
        for (int side = 0; side < 2; ++side)
          feed_run(Flag<false>{}, lane, side == 0 ? 0 : inside.end, side == 0 ? inside.begin : count);
      }
    } else {
      for (i64 lane = 0; lane < lines; ++lane) feed_run(Flag<false>{}, lane, 0, count);
    }
  }

  FV_INLINE void run(i64 number, Totals& totals) {
    for_lanes(lines, [&](i64 lane) FV_LAMBDA { fused.start(line, lane, number + lane, place + lane); });
    fused.each_fold([&](auto phase) FV_LAMBDA { fold(phase); });
    if constexpr (Fused::has_main) feed_sinks(totals);
    for_lanes_up_to<batch>(lines, [&](i64 lane) FV_LAMBDA {
      totals.set(lane, fused.combine(totals.get(lane), fused.end(line, lane, place + lane)));
    });
  }
};

template <class Fused, class Arguments>
FV_INLINE void run_lines(const Arguments& arguments, const Host& host) {
  Fused leader(arguments, nullptr);
  const i64 period = leader.period, pieces = divide_up(period, long_line),
            places = leader.length / period * pieces;
  // A batch stays in the first cache, but short lines fill the lanes of a vector.
  constexpr i64 least = Fused::fold_width <= 16 ? 16 : 1;
  const i64 together = larger(least, smaller<i64>(Fused::batch, 4096 / period));
  i64 chunk_size = divide_up(Fused::packs, smaller(period, long_line) * together) * together;
  while (chunk_size * Fused::most_chunks < places) chunk_size *= 2;
  const i64 chunks = divide_up(places, chunk_size);
  auto* partials = reinterpret_cast<typename Fused::Total*>(arguments.services.partials);

  run_workers(host, {chunks, Fused::chunk_order, leader.length}, [&](Share& share) {
    Fused fused(arguments, nullptr);
    // Short lines would leave too few whole lines of the cache.
    if (!Fused::across_lines && !Fused::reduces && period >= 256) fused.choose_stores(host);
    typename Fused::Line line;
    auto& kept = *reinterpret_cast<typename Fused::Kept*>(arguments.services.scratch +
                                                          share.worker * Fused::kept_bytes);
    for (i64 chunk; (chunk = host.take(share)) >= 0;) {
      typename Batch<Fused>::Totals totals;
      for (int lane = 0; lane < Fused::lanes; ++lane) totals.set(lane, fused.no_total());
      const i64 end = smaller((chunk + 1) * chunk_size, places);
      for (i64 place = chunk * chunk_size; place < end; place += together) {
        const i64 number = pieces == 1 ? place : place / pieces,
                  column = (place - number * pieces) * long_line;
        Batch<Fused> batch{fused,
                           line,
                           kept,
                           place,
                           number * period + column,
                           column,
                           smaller(together, end - place),
                           smaller(long_line, period - column)};
        batch.run(number, totals);
      }
      if constexpr (Fused::reduces) partials[chunk] = fold_lanes(fused, totals, Fused::lanes);
    }
  });
  leader.finish(fold_partials(leader, partials, chunks), {});
}

}  // namespace fv
