// Threads take chunks in order from a shared counter. Chunks depend on the length alone, so the number of
// threads never changes a result.

#if FV_INDEPENDENT && defined(__clang__)
#define FV_VECTORISE _Pragma("clang loop vectorize(assume_safety)")
#elif FV_INDEPENDENT
#define FV_VECTORISE _Pragma("GCC ivdep")
#else
#define FV_VECTORISE
#endif

#define FV_LAMBDA __attribute__((always_inline))

namespace fv {

struct Host {
  void (*run_workers)(int count, void (*work)(void* context), void* context);
  void (*yield)();
  int threads;
};

struct alignas(64) Counter {
  i64 value = 0;

  FV_INLINE i64 take() { return __atomic_fetch_add(&value, 1, __ATOMIC_RELAXED); }
};

template <class Work>
FV_INLINE void run_workers(const Host& host, i64 chunks, Work work) {
  host.run_workers(
      int(larger<i64>(1, smaller<i64>(host.threads, chunks))),
      [](void* context) { (*static_cast<Work*>(context))(); }, &work);
}

template <bool Value>
struct Flag {
  static constexpr bool value = Value;
};

// Calls `edge(first, count)` on the rows at the ends of the array, and `interior(begin, end)` on those
// between.
template <class Pass, class Edge, class Interior>
FV_INLINE void split_rows(const Pass& pass, i64 begin, i64 end, Edge edge, Interior interior) {
  constexpr int width = Pass::width;
  if (!Pass::reads_previous && !Pass::reads_next && width == 1) return interior(begin, end);
  const i64 interior_end = smaller(end, (pass.length - Pass::reads_next) / width * width);
  while (begin < end) {
    if (begin >= Pass::reads_previous && begin < interior_end) {
      interior(begin, interior_end);
      begin = interior_end;
    } else {
      edge(begin, row_count(pass, begin));
      begin += width;
    }
  }
}

// Folds the rows from `begin` to `end`. `row(flag, first, count)` runs one, the flag telling whether it is an
// edge.
template <class Pass, class Row>
FV_INLINE typename Pass::Total fold_rows(Pass& pass, i64 begin, i64 end, Row row) {
  constexpr int width = Pass::width;
  typename Pass::Total total = pass.no_total();
  const auto edge = [&](i64 first, int count)
                        FV_LAMBDA { total = pass.combine(total, row(Flag<true>{}, first, count)); };

  split_rows(pass, begin, end, edge, [&](i64 from, i64 to) FV_LAMBDA {
    if constexpr (!Pass::reduces) {
      FV_VECTORISE
      for (i64 i = 0; i < (to - from) / width; ++i) row(Flag<false>{}, from + i * width, width);
    } else if constexpr (!Pass::total_commutes) {
      for (; from < to; from += width) total = pass.combine(total, row(Flag<false>{}, from, width));
    } else {
      // Explicit lanes of totals let the loop vectorise with no reordering left to the compiler.
      typename Pass::Lanes lanes;
      for (int lane = 0; lane < Pass::lanes; ++lane) lanes.set(lane, pass.no_total());
      for (; from < to; from += Pass::lanes * width) {
        const int used = int(smaller<i64>(Pass::lanes, (to - from) / width));
        FV_VECTORISE
        for (int lane = 0; lane < used; ++lane) {
          lanes.set(lane, pass.combine(lanes.get(lane), row(Flag<false>{}, from + lane * width, width)));
        }
      }
      for (int half = Pass::lanes / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < half; ++lane)
          lanes.set(lane, pass.combine(lanes.get(lane), lanes.get(lane + half)));
      }
      total = pass.combine(total, lanes.get(0));
    }
  });
  return total;
}

// Folds the chunks' totals pairwise, keeping their order.
template <class Pass>
FV_INLINE typename Pass::Total fold_partials(Pass& pass, typename Pass::Total* partials, i64 chunks) {
  if (!Pass::reduces || chunks == 0) return pass.no_total();
  for (i64 step = 1; step < chunks; step *= 2) {
    for (i64 i = 0; i + step < chunks; i += 2 * step)
      partials[i] = pass.combine(partials[i], partials[i + step]);
  }
  return partials[0];
}

}  // namespace fv
