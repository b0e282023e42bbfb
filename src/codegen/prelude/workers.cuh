// Threads take chunks in order from a shared counter. Chunks depend on the length alone, so the number of
// threads never changes a result.

namespace fv {

struct Host {
  void (*run_workers)(int count, void (*work)(void* context), void* context);
  void (*yield)();
  int threads;
  i64 cache_bytes;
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

// A worker's chunks. It takes many at once at first, whose memory the processor foresees, and fewer towards
// the end, so that all finish together.
struct Share {
  Counter& counter;
  i64 chunks, threads;
  bool several = true;
  i64 chunk = 0, end = 0;

  // Negative when none is left.
  FV_INLINE i64 take() {
    if (chunk == end) {
      const i64 left = chunks - __atomic_load_n(&counter.value, __ATOMIC_RELAXED);
      const i64 count = several ? larger<i64>(1, left / (2 * threads)) : 1;
      chunk = __atomic_fetch_add(&counter.value, count, __ATOMIC_RELAXED), end = chunk + count;
    }
    return chunk < chunks ? chunk++ : -1;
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
