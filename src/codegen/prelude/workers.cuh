// Threads take chunks from shared counters. Chunks depend on the length alone, so the number of
// threads never changes a result.

namespace fv {

struct Host {
  void (*run_workers)(int count, void (*work)(void* context), void* context);
  void (*yield)();
  int threads;
  i64 cache_bytes;
  bool backwards;  // in every other launch, which then starts on the memory that the one before has left
                   // cached
};

struct alignas(64) Counter {
  i64 value = 0;

  FV_INLINE i64 take() { return __atomic_fetch_add(&value, 1, __ATOMIC_RELAXED); }

  // Chunks take turns in order. The one before is running, since it was taken first, so the wait is short.
  FV_INLINE void await(i64 chunk, const Host& host) {
    for (int polls = 0; __atomic_load_n(&value, __ATOMIC_ACQUIRE) != chunk; polls += polls < 4096) {
      if (polls == 4096) host.yield();
    }
  }
  FV_INLINE void hand_on(i64 chunk) { __atomic_store_n(&value, chunk + 1, __ATOMIC_RELEASE); }
};

// How chunks are dealt out. Each worker has a range of its own, so that from launch to launch it meets the
// memory that its cache still has.
struct Deal {
  static constexpr int most_ranges = 16;
  i64 chunks, ranges;
  i64 longest_run;  // of chunks that a worker takes at once
  bool backwards;   // the runs of a range, but not the chunks of a run
  Counter workers, taken[most_ranges];

  // Unless `Fused` allows more, they go one at a time, in their order.
  template <class Fused>
  static FV_INLINE Deal of(const Fused& fused, i64 chunks, const Host& host) {
    if (!Fused::takes_ranges) return {chunks, 1, 1, false};
    // Of a longer range too little is cached to make up for what the processor cannot foresee.
    const bool turns = Fused::reversible && host.backwards && fused.length <= i64(host.threads) << 20;
    const i64 longest_run = turns ? (chunks << 15) / (fused.length + 1) + 1 : chunks;
    return {chunks, smaller(host.threads, most_ranges), longest_run, turns};
  }
};

// A worker's chunks: those of its own range, and then what is left of the others. It takes many at once at
// first, and fewer towards the end, so that all finish together.
struct Share {
  Deal& deal;
  i64 worker = deal.workers.take(), visited = 0, next = 0, end = 0;

  // Negative when none is left.
  FV_INLINE i64 take() {
    for (; next >= end; visited += next >= end) {
      if (visited == deal.ranges) return -1;
      const i64 range = (worker + visited) % deal.ranges, first = deal.chunks * range / deal.ranges;
      const i64 size = deal.chunks * (range + 1) / deal.ranges - first;
      i64* const taken = &deal.taken[range].value;
      const i64 third = (size - __atomic_load_n(taken, __ATOMIC_RELAXED)) / 3;
      const i64 count = larger<i64>(1, smaller(third, deal.longest_run));
      const i64 from = __atomic_fetch_add(taken, count, __ATOMIC_RELAXED), to = smaller(from + count, size);
      next = first + (deal.backwards ? size - to : from), end = next + to - from;
    }
    return next++;
  }
};

struct Turns {
  Counter now, tickets;
};

template <class Work>
FV_INLINE void run_workers(const Host& host, i64 chunks, Work work) {
  host.run_workers(
      int(larger<i64>(1, smaller<i64>(host.threads, chunks))),
      [](void* context) {
        (*static_cast<Work*>(context))();
#ifdef __SSE2__
        __builtin_ia32_sfence();  // nothing else orders the stores that go past the cache
#endif
      },
      &work);
}

}  // namespace fv
