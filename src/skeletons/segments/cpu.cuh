// A chunk is a piece of the path. Its worker totals each segment's part in it, and runs everything that
// consumes the totals. The first segment to end there may have begun before, and is left for a second round.
//
// Each worker has its own `Fused`, whose `length` counts segments, of `item_count` items. It calls:
//   offset                   for any segment up to `length`, as often as it likes
//   item, preload_items      for each item, in the first round
//   load_late, leave, store  once for each segment; `apply` after each block of lanes
//   flush_pending            last in each round
// The calling thread then calls `finish`.

namespace fv {

// Each step has a length that the compiler knows. A costly operator has one loop for all.
template <int Half, class Fused, class States>
FV_INLINE typename Fused::State fold_halves(Fused& fused, States& totals) {
  const auto fold = [&](i64 half) FV_LAMBDA {
    for_lanes(half,
              [&](i64 k) FV_LAMBDA { totals.set(k, fused.combine(totals.get(k), totals.get(k + half))); });
  };
  if constexpr (Fused::rolled) {
    for (int half = Half; half > 0; half /= 2) fold(half);
  } else {
    unrolled<__builtin_ctz(Half) + 1>([&](int step) FV_LAMBDA { fold(Half >> step); });
  }
  return totals.get(0);
}

template <class Fused>
FV_INLINE typename Fused::State fold_items(Fused& fused, i64 from, i64 to) {
  constexpr int lanes = 16;
  typename Fused::State state = fused.no_state();
  if (Fused::state_commutes && to - from >= 2 * lanes) {
    // Twice the lanes, since each addition to a total waits for the one before.
    typename Fused::template States<2 * lanes> held, totals;
    for_vectors<2 * lanes>([&](i64 k) FV_LAMBDA { totals.set(k, state); });
    const auto add = [&](auto total, i64 k) FV_LAMBDA { return fused.combine(total, fused.item(from + k)); };
    for (copy_lanes(held, totals); from + 2 * lanes <= to; from += 2 * lanes) {
      if constexpr (Fused::preload_distance != 0)
        fused.preload_items(from + Fused::preload_distance, 2 * lanes);
      update_lanes<2 * lanes, Fused::rolled>(held, add);
    }
    copy_lanes(totals, held);
    if (from + lanes <= to) {
      for_lanes(lanes, [&](i64 k) FV_LAMBDA { totals.set(k, add(totals.get(k), k)); });
      from += lanes;
    }
    state = fold_halves<lanes>(fused, totals);
  }
  // The mask hides the count from the vectoriser, whose set-up would cost more than these few elements.
  for (; from < to; from = (from + 1) & highest<i64>) state = fused.combine(state, fused.item(from));
  return state;
}

// What a chunk shares with its neighbours.
template <class Fused>
struct Seams {
  i64 first, open;  // the segments that end in it are from `first` up to `open`
  typename Fused::State of_first, of_open;
};

// Adds to each chunk's first segment what it has in the chunks before.
template <class Fused>
FV_INLINE void join_seams(Fused& fused, Seams<Fused>* seams, i64 chunks) {
  static_assert(sizeof *seams <= 2 * (8 + (sizeof seams->of_first + 7) / 8 * 8), "see segments_grid");
  typename Fused::State earlier = fused.no_state();
  for_steps(chunks, [&](i64 chunk) FV_LAMBDA {
    Seams<Fused>& own = seams[chunk];
    own.of_first = fused.combine(earlier, own.of_first);
    earlier = own.first < own.open ? own.of_open : own.of_first;
  });
}

template <class Fused>
struct SegmentChunk {
  static constexpr i64 batch = sizeof(typename Fused::State) <= 64 ? 1024 : 64;

  Fused& fused;
  Seams<Fused>& seams;
  typename Fused::template States<batch>& totals;
  i64 chunk;
  typename Path<Fused>::Piece piece;
  int items_done = 0;

  FV_INLINE void find(const Path<Fused>& path) {
    const i64 begin = chunk * Fused::packs, end = smaller(begin + Fused::packs, path.steps);
    seams.first = segments_before(path, begin);
    seams.open = segments_before(path, end);
    piece = path.piece(begin, end, seams.first, seams.open);
  }

  FV_INLINE void total_segments(const Path<Fused>& path, i64 start, i64 stop) {
    const i64 open = seams.open;
    for (i64 segment = start; segment < stop; ++segment) {
      const int end = segment < open ? larger(items_done, path.end_in(piece, segment)) : piece.count;
      totals.set(segment - start, fold_items(fused, piece.first + items_done, piece.first + end));
      items_done = end;
    }
    if (start == seams.first) seams.of_first = totals.get(0);
    if (stop > open) seams.of_open = totals.get(open - start);
  }

  // Gives what the round adds to the reductions. The two share one loop, which is then compiled once.
  FV_INLINE typename Fused::Total run(const Path<Fused>& path, bool is_second_round) {
    typename Fused::Total total = fused.no_total();
    const i64 first = seams.first, open = seams.open, end = (is_second_round ? first : open) + 1;
    for (i64 start = first; start < end; start += batch) {
      const i64 stop = smaller(start + batch, end);
      is_second_round ? totals.set(0, seams.of_first) : total_segments(path, start, stop);
      const auto leave = [&](auto edge, typename Fused::Outputs outputs, i64 segment, int) FV_LAMBDA {
        return leave_segment<edge.value>(fused, segment, totals.get(segment - start), outputs);
      };
      const i64 from = start + (start == first && chunk != 0 && !is_second_round);
      total = fused.combine(total, fold_packs(fused, from, smaller(stop, open), leave));
    }
    return total;
  }
};

template <class Fused, class Arguments>
FV_INLINE void run_segments(const Arguments& arguments, const Host& host) {
  Fused leader(arguments, nullptr);
  const i64 chunks = divide_up(Path<Fused>(leader).steps, Fused::packs);
  auto* partials = reinterpret_cast<typename Fused::Total*>(arguments.services.partials);
  auto* seams = reinterpret_cast<Seams<Fused>*>(arguments.services.scratch);

  for (int round = 0; round < smaller<i64>(chunks, 2); ++round) {
    if (round == 1) join_seams(leader, seams, chunks);
    run_workers(host, {chunks, Fused::chunk_order}, [&](Share& share) {
      typename Fused::template States<SegmentChunk<Fused>::batch> totals;
      Fused fused(arguments, nullptr);
      const Path<Fused> path(fused);
      for (i64 chunk; (chunk = host.take(share)) >= 0;) {
        if (round == 1 && chunk == 0) continue;
        SegmentChunk<Fused> own{fused, seams[chunk], totals, chunk};
        if (round == 0) own.find(path);
        auto total = own.run(path, round == 1);
        if constexpr (Fused::reduces)
          partials[chunk] = round == 0 ? total : fused.combine(total, partials[chunk]);
      }
      fused.flush_pending();
    });
  }
  leader.finish(fold_partials(leader, partials, chunks), {});
}

}  // namespace fv
