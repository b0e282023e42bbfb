// A merge, or one round of a sort. The first orders runs of `Fused::packs` items; the rest double them.
//
// The calling thread calls `finish` before anything is merged. Each worker has its own `Fused`, and calls:
//   first, second, less  for any items, as often as it likes
//   put                  once for each position of its chunks

namespace fv {

// Puts the merged items from `begin` to `end`. `first`, `second` and `put` go by position.
template <class Fused, class First, class Second, class Put, class I>
FV_INLINE void merge_range(Fused& fused, First first, I first_count, Second second, I second_count, I begin,
                           I end, Put put) {
  I i = merge_split(fused, first, first_count, second, second_count, begin);
  I j = begin - i, at = begin;
  for (; at < end && i < first_count && j < second_count; ++at) {
    auto a = first(i), b = second(j);
    const bool second_leads = fused.less(b, a);
    put(at, second_leads ? b : a);
    i += !second_leads;
    j += second_leads;
  }
  for (; at < end && i < first_count; ++at) put(at, first(i++));
  for (; at < end; ++at) put(at, second(j++));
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
  constexpr i64 chunk_size = Fused::packs * 512;
  Fused leader(arguments, nullptr);
  leader.finish({}, {});
  const i64 chunks = divide_up(leader.length, chunk_size);
  Counter next_chunk;

  run_workers(host, chunks, [&] {
    Fused fused(arguments, nullptr);
    for (i64 chunk; (chunk = next_chunk.take()) < chunks;) {
      const i64 chunk_end = smaller((chunk + 1) * chunk_size, fused.length);
      for (i64 begin = chunk * chunk_size, end; begin < chunk_end; begin = end) {
        if (Fused::sorts && fused.run == 0) {
          end = smaller(begin + Fused::packs, chunk_end);
          Item items[Fused::packs];
          for (i64 i = begin; i < end; ++i) items[i - begin] = fused.first(i);
          insertion_sort(fused, items, int(end - begin));
          for (i64 i = begin; i < end; ++i) fused.put(i, items[i - begin]);
        } else {
          const MergePair pair = pair_at(fused, begin);
          end = smaller(pair.start + pair.first_count + pair.second_count, chunk_end);
          merge_range(
              fused, [&](i64 i) FV_LAMBDA { return fused.first(pair.start + i); }, pair.first_count,
              [&](i64 i) FV_LAMBDA { return fused.second(pair.second_start + i); }, pair.second_count,
              begin - pair.start, end - pair.start,
              [&](i64 i, const Item& item) FV_LAMBDA { fused.put(pair.start + i, item); });
        }
      }
    }
  });
}

}  // namespace fv
