// A merge, or one round of a sort: the first orders runs of `Pass::rows` items, each later one doubles them.

namespace fv {

template <class Pass, class Arguments>
FV_INLINE void run_merge(const Arguments& arguments, const Host& host) {
  using Item = typename Pass::Item;
  constexpr i64 chunk_size = Pass::rows * 512;
  Pass leader(arguments, nullptr);
  leader.finish({}, {});
  const i64 chunks = divide_up(leader.length, chunk_size);
  Counter next_chunk;

  run_workers(host, chunks, [&] {
    Pass pass(arguments, nullptr);
    for (i64 chunk; (chunk = next_chunk.take()) < chunks;) {
      const i64 chunk_end = smaller((chunk + 1) * chunk_size, pass.length);
      for (i64 begin = chunk * chunk_size, end; begin < chunk_end; begin = end) {
        if (Pass::sorts && pass.run == 0) {
          end = smaller(begin + Pass::rows, chunk_end);
          Item items[Pass::rows];
          for (i64 i = begin; i < end; ++i) items[i - begin] = pass.first(i);
          insertion_sort(pass, items, int(end - begin));
          for (i64 i = begin; i < end; ++i) pass.put(i, items[i - begin]);
        } else {
          const MergePair pair = pair_at(pass, begin);
          end = smaller(pair.start + pair.first_count + pair.second_count, chunk_end);
          merge_range(
              pass, [&](i64 i) FV_LAMBDA { return pass.first(pair.start + i); }, pair.first_count,
              [&](i64 i) FV_LAMBDA { return pass.second(pair.second_start + i); }, pair.second_count,
              begin - pair.start, end - pair.start,
              [&](i64 i, const Item& item) FV_LAMBDA { pass.put(pair.start + i, item); });
        }
      }
    }
  });
}

}  // namespace fv
