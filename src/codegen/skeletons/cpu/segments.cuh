// A chunk is a piece of the path. Its worker totals each segment's part in it, takes what is open from the
// chunk before, and then runs everything that consumes the totals.

namespace fv {

template <class Pass>
FV_INLINE i64 segments_before(const Path<Pass>& path, i64 step) {
  i64 low = 0;
  for (i64 high = path.pass.length; low < high;) {
    const i64 middle = (low + high) >> 1;
    if (path.ends_before(middle, step)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

template <class Pass>
FV_INLINE typename Pass::State fold_items(Pass& pass, i64 from, i64 to) {
  constexpr int lanes = 16;
  auto item = [&](i64 element) FV_LAMBDA {
    Fault fault = {};
    auto state = pass.item(element, fault);
    if (fault.code != 0) report(pass.faults, fault.code, fault.value, element);
    return state;
  };
  typename Pass::State state = pass.no_state();
  if (Pass::state_commutes && to - from >= 2 * lanes) {
    typename Pass::template States<lanes> totals;
    for (int lane = 0; lane < lanes; ++lane) totals.set(lane, state);
    for (; from + lanes <= to; from += lanes) {
      FV_VECTORISE
#pragma GCC unroll 1
      for (int lane = 0; lane < lanes; ++lane)
        totals.set(lane, pass.combine(totals.get(lane), item(from + lane)));
    }
    for (int half = lanes / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane)
        totals.set(lane, pass.combine(totals.get(lane), totals.get(lane + half)));
    }
    state = totals.get(0);
  }
  // The mask hides the count from the vectoriser, whose set-up would cost more than these few elements.
  for (; from < to; from = (from + 1) & highest<i64>) state = pass.combine(state, item(from));
  return state;
}

template <class Pass, class Arguments>
FV_INLINE void run_segments(const Arguments& arguments, const Host& host) {
  using Open = typename OpenSegments<Pass>::Open;
  Pass leader(arguments, nullptr);
  const i64 chunks = divide_up(Path<Pass>(leader).steps, Pass::rows);
  auto* partials = reinterpret_cast<typename Pass::Total*>(arguments.services.partials);
  Counter next_chunk, turn;
  Open so_far = OpenSegments<Pass>{leader}.no_carry();

  run_workers(host, chunks, [&] {
    typename Pass::template States<Pass::rows> totals;
    Pass pass(arguments, nullptr);
    const Path<Pass> path(pass);
    for (i64 chunk; (chunk = next_chunk.take()) < chunks;) {
      const i64 begin = chunk * Pass::rows, end = smaller(begin + Pass::rows, path.steps);
      const i64 first = segments_before(path, begin), last = segments_before(path, end);
      auto piece = path.piece(begin, end, first, last);

      // Only bad offsets give a chunk more segments than steps. The last round is for the open segment.
      const int count = int(smaller<i64>(last - first, Pass::rows));
      Open open{pass.no_state(), count != 0};
      for (int i = 0, from = 0; i <= count; ++i) {
        const int to = i < count ? larger(from, path.end_in(piece, first + i)) : piece.count;
        open.state = fold_items(pass, piece.first + from, piece.first + to);
        if (i < count) totals.set(i, open.state);
        from = to;
      }

      turn.await(chunk, host);
      Open earlier = so_far;
      so_far = OpenSegments<Pass>{pass}.combine(earlier, open);
      turn.hand_on(chunk);
      if (count != 0) totals.set(0, pass.combine(earlier.state, totals.get(0)));

      typename Pass::Total total = pass.no_total();
      for (i64 start = first; start < last; start += Pass::rows) {
        const auto leave = [&](auto edge, typename Pass::Outputs outputs, i64 segment, int) FV_LAMBDA {
          return leave_segment<edge.value>(pass, segment, totals.get(segment - start), outputs);
        };
        total = pass.combine(total, fold_rows(pass, start, smaller(start + Pass::rows, last), leave));
      }
      if constexpr (Pass::reduces) partials[chunk] = total;
    }
    pass.flush_pending();
  });
  leader.finish(fold_partials(leader, partials, chunks), {});
}

}  // namespace fv
