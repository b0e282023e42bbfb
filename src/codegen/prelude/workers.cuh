// Threads take chunks in order from a shared counter. Chunks depend on the length alone, so the number of
// threads never changes a result.

namespace fv {

struct Host {
  void (*run_workers)(int count, void (*work)(void* context), void* context);
  void (*yield)();
  int threads;
};

struct alignas(64) Counter {
  i64 value = 0;

  FV_INLINE i64 take() { return __atomic_fetch_add(&value, 1, __ATOMIC_RELAXED); }

  // Calls `work(chunk)` for this worker's share. It takes long runs first, whose memory the processor
  // foresees, and shorter ones towards the end, so that all finish together.
  template <class Work>
  FV_INLINE void take_runs(i64 chunks, const Host& host, Work work) {
    for (i64 chunk = 0, end = 0;; ++chunk) {
      if (chunk == end) {
        const i64 run =
            larger<i64>(1, (chunks - __atomic_load_n(&value, __ATOMIC_RELAXED)) / (2 * host.threads));
        chunk = __atomic_fetch_add(&value, run, __ATOMIC_RELAXED), end = chunk + run;
      }
      if (chunk >= chunks) return;
      work(chunk);
    }
  }

  // Chunks take turns in order. The one before is running, since it was taken first, so the wait is short.
  FV_INLINE void await(i64 chunk, const Host& host) {
    for (int polls = 0; __atomic_load_n(&value, __ATOMIC_ACQUIRE) != chunk; polls += polls < 4096) {
      if (polls == 4096) host.yield();
    }
  }
  FV_INLINE void hand_on(i64 chunk) { __atomic_store_n(&value, chunk + 1, __ATOMIC_RELEASE); }
};

struct Turns {
  Counter now, tickets;
};

template <class Work>
FV_INLINE void run_workers(const Host& host, i64 chunks, Work work) {
  host.run_workers(
      int(larger<i64>(1, smaller<i64>(host.threads, chunks))),
      [](void* context) { (*static_cast<Work*>(context))(); }, &work);
}

}  // namespace fv
