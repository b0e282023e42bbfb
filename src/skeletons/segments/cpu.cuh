// A chunk is a piece of the path. Its worker totals each segment's part in it, takes what is open from the
// chunk before, and then runs everything that consumes the totals.
//
// Each worker has its own `Fused`, whose `length` counts segments, of `item_count` items. It calls:
//   offset                   for any segment up to `length`, as often as it likes
//   item, preload_items      for each item, before its turn
//   load_late, leave, store  once for each segment, after its turn; `apply` after each block of lanes
//   flush_pending            last
// The calling thread then calls `finish`.

namespace fv {

template <class Fused>
FV_INLINE typename Fused::State fold_items(Fused& fused, i64 from, i64 to, Ahead ahead) {
  constexpr int lanes = 16;
  typename Fused::State state = fused.no_state();
  if (Fused::state_commutes && to - from >= 2 * lanes) {
    // Twice the lanes, since each addition to a total waits for the one before.
    typename Fused::template States<2 * lanes> held, totals;
    for_vectors<2 * lanes>([&](i64 k) FV_LAMBDA { totals.set(k, state); });
    const auto add = [&](auto& to, i64 k)
                         FV_LAMBDA { to.set(k, fused.combine(to.get(k), fused.item(from + k))); };
    for (copy_lanes(held, totals); from + 2 * lanes <= to; from += 2 * lanes) {
      typename Fused::template States<2 * lanes> turn;
      fused.preload_items(ahead.of(from), 2 * lanes);
      copy_lanes(turn, held);
      for_vectors<2 * lanes>([&](i64 k) FV_LAMBDA { add(turn, k); });
      copy_lanes(held, turn);
    }
    copy_lanes(totals, held);
    if (from + lanes <= to) for_lanes(lanes, [&](i64 k) FV_LAMBDA { add(totals, k); }), from += lanes;
    for (int half = lanes; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane)
        totals.set(lane, fused.combine(totals.get(lane), totals.get(lane + half)));
    }
    state = totals.get(0);
  }
  // The mask hides the count from the vectoriser, whose set-up would cost more than these few elements.
  for (; from < to; from = (from + 1) & highest<i64>) state = fused.combine(state, fused.item(from));
  return state;
}

template <class Fused, class Arguments>
FV_INLINE void run_segments(const Arguments& arguments, const Host& host) {
  using Open = typename OpenSegments<Fused>::Open;
  Fused leader(arguments, nullptr);
  const i64 chunks = divide_up(Path<Fused>(leader).steps, Fused::packs);
  auto* partials = reinterpret_cast<typename Fused::Total*>(arguments.services.partials);
  Counter turn;
  Open so_far = OpenSegments<Fused>{leader}.no_carry();

  run_workers(host, {chunks}, [&](Share& share) {
    typename Fused::template States<Fused::packs> totals;
    Fused fused(arguments, nullptr);
    const Path<Fused> path(fused);
    for (i64 chunk; (chunk = host.take(share)) >= 0;) {
      const i64 begin = chunk * Fused::packs, end = smaller(begin + Fused::packs, path.steps);
      const i64 first = segments_before(path, begin), last = segments_before(path, end);
      auto piece = path.piece(begin, end, first, last);

      // Only bad offsets give a chunk more segments than steps. The last round is for the open segment.
      const int count = int(smaller<i64>(last - first, Fused::packs));
      const Ahead ahead(piece.first + piece.count, Fused::packs, host);
      Open open{fused.no_state(), count != 0};
      for (int i = 0, from = 0; i <= count; ++i) {
        const int to = i < count ? larger(from, path.end_in(piece, first + i)) : piece.count;
        open.state = fold_items(fused, piece.first + from, piece.first + to, ahead);
        if (i < count) totals.set(i, open.state);
        from = to;
      }

      turn.await(chunk, host);
      Open earlier = so_far;
      so_far = OpenSegments<Fused>{fused}.combine(earlier, open);
      turn.hand_on(chunk);
      if (count != 0) totals.set(0, fused.combine(earlier.state, totals.get(0)));

      typename Fused::Total total = fused.no_total();
      for (i64 start = first; start < last; start += Fused::packs) {
        const auto leave = [&](auto edge, typename Fused::Outputs outputs, i64 segment, int) FV_LAMBDA {
          return leave_segment<edge.value>(fused, segment, totals.get(segment - start), outputs);
        };
        total = fused.combine(total, fold_packs(fused, start, smaller(start + Fused::packs, last), leave));
      }
      if constexpr (Fused::reduces) partials[chunk] = total;
    }
    fused.flush_pending();
  });
  leader.finish(fold_partials(leader, partials, chunks), {});
}

}  // namespace fv
