// How a worker's loops meet memory. They ask for their inputs ahead, and results that the cache cannot hold
// go past it, which saves reading the memory that they replace.
//
// The generated struct has:
//   choose_stores  sets `streams`, once for each worker
//   stage          has `store` write the elements from `first` on to a `Staged`
//   unstage        streams those to the results

#define FV_APART static FV_ROOT __attribute__((noinline))
// Where nothing flattens, a long function is left to g++'s later inliner, which also takes it in one step.
#ifdef __clang__
#define FV_LATE FV_INLINE
#else
#define FV_LATE inline
#endif

namespace fv {

#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif
constexpr int line_bytes = 64;

// How many elements ahead a loop asks for its input, so that memory works while the loop computes.
constexpr int prefetch_distance = 1024;

template <class T>
FV_INLINE void prefetch(const T* elements, int count) {
  for (int byte = 0; byte < count * int(sizeof(T)); byte += line_bytes) {
    const u8* line = reinterpret_cast<const u8*>(elements) + byte;
#if defined(__SSE2__) && !defined(__clang__)
    // g++ takes its builtin for a store, and then keeps a loop's totals out of registers.
    asm volatile("prefetcht0 %a0" : : "p"(line));
#else
    __builtin_prefetch(line);
#endif
  }
}

// Keeps a loop out of vectors, in which g++ 12 gets an index wrong that is a widened bool.
FV_INLINE i64 hidden(i64 index) {
  asm("" : "+r"(index));
  return index;
}

// The index may be anything.
template <class T>
FV_INLINE T* displaced(T* elements, i64 index) {
  return reinterpret_cast<T*>(reinterpret_cast<u64>(elements) + u64(index) * sizeof(T));
}

template <class T>
FV_INLINE void prefetch_element(const T* elements, i64 index) {
  __builtin_prefetch(displaced(elements, index));
}

// Where a worker will read later, if it is in a chunk that ends at `end` and the workers take turns.
struct Ahead {
  i64 end, of_others;

  FV_INLINE Ahead(i64 chunk_end, i64 chunk_size, const Host& host)
      : end(chunk_end), of_others((host.threads - 1) * chunk_size) {}
  FV_INLINE i64 of(i64 position) const {
    position += prefetch_distance;
    return position < end ? position : position + of_others;
  }
};

FV_INLINE bool starts_line(const void* address) { return reinterpret_cast<u64>(address) % line_bytes == 0; }

// A compiler that knows how few the bytes are writes out a long copy of its own, which is slow to compile.
// And a kernel that links no library would get the oldest and slowest version of memcpy.
FV_INLINE void call_memmove(void* to, const void* from, i64 bytes) {
  asm("" : "+r"(from), "+r"(bytes));
  __builtin_memmove(to, from, bytes);
}

// A copy whose whole lines go past the cache.
FV_INLINE void stream_bytes(u8* to, const u8* from, const u8* end) {
#ifdef __SSE2__
  typedef int Vector __attribute__((vector_size(vector_bytes)));
  if (const i64 head = smaller<i64>(end - from, -reinterpret_cast<u64>(to) % line_bytes); head != 0) {
    call_memmove(to, from, head);
    to += head, from += head;
  }
#pragma GCC unroll 1
  for (; end - from >= line_bytes; to += line_bytes, from += line_bytes) {
    unrolled<line_bytes / vector_bytes>([&](int part) FV_LAMBDA {
      Vector vector;
      copy_bytes(&vector, from + part * vector_bytes, vector_bytes);
#ifdef __AVX__
      asm("vmovntdq %1, %0" : "=m"(reinterpret_cast<Vector*>(to)[part]) : "x"(vector));
#else
      asm("movntdq %1, %0" : "=m"(reinterpret_cast<Vector*>(to)[part]) : "x"(vector));
#endif
    });
  }
#endif
  if (from != end) call_memmove(to, from, end - from);
}

FV_APART void stream_apart(u8* to, const u8* from, const u8* end) { stream_bytes(to, from, end); }

// A call compiles sooner, but slows the epilogue of a scan by a fifth.
template <bool Inline = false, class T>
FV_INLINE void stream(T* results, const T* staged, i64 count) {
  u8* to = reinterpret_cast<u8*>(results);
  const u8 *from = reinterpret_cast<const u8*>(staged), *end = from + count * i64(sizeof(T));
  if constexpr (Inline) {
    stream_bytes(to, from, end);
  } else {
    stream_apart(to, from, end);
  }
}

template <class T>
FV_INLINE void put_all(bool streams, T* results, const T* staged, int count) {
  streams ? stream(results, staged, count) : call_memmove(results, staged, count * sizeof(T));
}

// Calls `run(from, to)` on runs of the positions from `begin` to `end`, and streams their stores if that is
// on.
template <class Fused, class Run>
FV_INLINE void in_stages(Fused& fused, i64 begin, i64 end, Run run) {
  constexpr i64 most = Fused::lanes * Fused::width;
  typename Fused::Staged staged;
  for (i64 next; begin < end; begin = next) {
    next = fused.streams ? smaller(end, (begin | (most - 1)) + 1) : end;
    if (fused.streams) fused.stage(staged, begin);
    run(begin, next);
    if (fused.streams) fused.unstage(staged, begin, next - begin);
  }
}

}  // namespace fv
