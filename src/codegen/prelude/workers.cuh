// How kernels use the library's threads. Chunks depend on the length alone, so the number of threads never
// changes a result. device/work.hpp has the contracts of these types.

namespace fv {

enum class ChunkOrder : int { Rising, InRanges, Any };

struct Chunks {
  i64 count;
  ChunkOrder order = ChunkOrder::Rising;
  i64 elements = 0;
};

struct Share {
  i64 worker, next, end;
};

struct Host {
  void (*run_workers)(const Chunks* chunks, void (*work)(void* context, Share* share), void* context);
  bool (*refill)(Share* share);
  void (*yield)();
  int threads;
  i64 cache_bytes;

  // A worker's next chunk, or negative when none is left.
  FV_INLINE i64 take(Share& share) const {
    return share.next < share.end || refill(&share) ? share.next++ : -1;
  }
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

struct Turns {
  Counter now, tickets;
};

// Calls `work(share)` on each worker.
template <class Work>
FV_INLINE void run_workers(const Host& host, Chunks chunks, Work work) {
  host.run_workers(
      &chunks,
      [](void* context, Share* share) FV_ROOT {
        (*static_cast<Work*>(context))(*share);
#ifdef __SSE2__
        __builtin_ia32_sfence();  // nothing else orders the stores that go past the cache
#endif
      },
      &work);
}

}  // namespace fv
