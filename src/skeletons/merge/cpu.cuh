// A merge, or one round of a sort. The first orders runs of `Fused::packs` items; the rest double them.
//
// The calling thread calls `finish` before anything is merged. Each worker has its own `Fused`, and calls:
//   first, second, less  for any items, as often as it likes
//   put                  once for each position of its chunks

namespace fv {

// What is left of one piece of a merge: the positions of its two sequences, and of its results.
struct Way {
  i64 i, i_end, j, j_end, at, end;

  // That need no test of an end.
  FV_INLINE i64 safe_steps() const { return smaller(end - at, smaller(i_end - i, j_end - j)); }
};

// From `begin` to `end`, or to the end of its pair.
template <class Fused>
FV_INLINE Way way_from(Fused& fused, i64 begin, i64 end) {
  const MergePair pair = pair_at(fused, begin);
  const i64 from_first = merge_split(
      fused, [&](i64 i) FV_LAMBDA { return fused.first(pair.start + i); }, pair.first_count,
      [&](i64 i) FV_LAMBDA { return fused.second(pair.second_start + i); }, pair.second_count,
      begin - pair.start);
  return {pair.start + from_first,
          pair.start + pair.first_count,
          pair.second_start + begin - pair.start - from_first,
          pair.second_start + pair.second_count,
          begin,
          smaller(pair.start + pair.first_count + pair.second_count, end)};
}

template <class Fused>
FV_INLINE void merge_one(Fused& fused, i64& i, i64& j, i64 at) {
  auto a = fused.first(i), b = fused.second(j);
  const bool second_leads = fused.less(b, a);
  fused.put(at, second_leads ? b : a);
  i += !second_leads;
  j += second_leads;
}

// Each step of a merge waits for the one before, so several go side by side until one is near its end.
template <class Fused>
FV_INLINE void merge_together(Fused& fused, Way (&ways)[Fused::ways]) {
  for (;;) {
    i64 steps = highest<i64>, i[Fused::ways], j[Fused::ways];
    unrolled<Fused::ways>([&](int k) FV_LAMBDA {
      steps = smaller(steps, ways[k].safe_steps());
      i[k] = ways[k].i, j[k] = ways[k].j;
    });
    if (steps < 2) return;
    for (i64 step = 0; step < steps; ++step)
      unrolled<Fused::ways>([&](int k) FV_LAMBDA { merge_one(fused, i[k], j[k], ways[k].at + step); });
    unrolled<Fused::ways>([&](int k) FV_LAMBDA { ways[k].i = i[k], ways[k].j = j[k], ways[k].at += steps; });
  }
}

template <class Fused>
FV_INLINE void merge_rest(Fused& fused, Way way) {
  auto& [i, i_end, j, j_end, at, end] = way;
  for (; at < end && i < i_end && j < j_end; ++at) merge_one(fused, i, j, at);
  for (; at < end && i < i_end; ++at) fused.put(at, fused.first(i++));
  for (; at < end; ++at) fused.put(at, fused.second(j++));
}

template <class Fused>
FV_INLINE void insertion_sort(Fused& fused, typename Fused::Item* items, int count) {
  for (int i = 1; i < count; ++i) {
    auto item = items[i];
    int place = i;
    for (; place > 0 && fused.less(item, items[place - 1]); --place) items[place] = items[place - 1];
    items[place] = item;
  }
}

template <class Fused, class Arguments>
FV_INLINE void run_merge(const Arguments& arguments, const Host& host) {
  using Item = typename Fused::Item;
  constexpr i64 chunk_size = Fused::packs * 1024, span = chunk_size / Fused::ways;
  Fused leader(arguments, nullptr);
  leader.finish({}, {});
  const i64 chunks = divide_up(leader.length, chunk_size);

  run_workers(host, {chunks}, [&](Share& share) {
    Fused fused(arguments, nullptr);
    for (i64 chunk; (chunk = host.take(share)) >= 0;) {
      const i64 chunk_end = smaller((chunk + 1) * chunk_size, fused.length);
      for (i64 begin = chunk * chunk_size, end; begin < chunk_end; begin = end) {
        if (Fused::sorts && fused.run == 0) {
          end = smaller(begin + Fused::packs, chunk_end);
          Item items[Fused::packs];
          for (i64 i = begin; i < end; ++i) items[i - begin] = fused.first(i);
          insertion_sort(fused, items, int(end - begin));
          for (i64 i = begin; i < end; ++i) fused.put(i, items[i - begin]);
        } else {
          Way ways[Fused::ways];
          end = begin;
#pragma GCC unroll 1
          for (Way& way : ways) end = (way = way_from(fused, end, smaller(end + span, chunk_end))).end;
          if constexpr (Fused::ways > 1) merge_together(fused, ways);
#pragma GCC unroll 1
          for (const Way& way : ways) merge_rest(fused, way);
        }
      }
    }
  });
}

}  // namespace fv
