// CUDA's keywords, built-in variables, barriers and warp functions, for a host compiler.

#define FUSEVEC_SIMULATOR 1
#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
// The scheduler swaps a kernel's thread-local storage when it turns to another block.
#define __shared__ thread_local
#define FUSEVEC_UNCHECKED __attribute__((no_sanitize("kernel-address", "alignment")))

alignas(64) static thread_local uint3 threadIdx;
static thread_local uint3 blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

namespace fusevec_simulator {

using Word = unsigned long long;
static thread_local unsigned char* dynamic_shared;
static Serve serve;

// This leaves all of the thread's state on its stack, where the scheduler looks for an endless loop.
FUSEVEC_UNCHECKED __attribute__((noinline)) static Word ask(Request request, Word a = 0, Word b = 0,
                                                            Word c = 0) {
  __builtin_unwind_init();
  const Word result = serve(request, a, b, c);
  asm volatile("" ::: "memory");
  return result;
}

FUSEVEC_UNCHECKED inline int lane() {
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % warpSize;
}

template <class T>
FUSEVEC_UNCHECKED Word to_word(T value) {
  static_assert(sizeof(T) <= sizeof(Word), "a warp exchanges at most 8 bytes at a time");
  Word word = 0;
  __builtin_memcpy(&word, &value, sizeof value);
  return word;
}

template <class T>
FUSEVEC_UNCHECKED T shuffle(unsigned mask, T value, int source) {
  const Word word = ask(Request::Shuffle, mask, to_word(value), source);
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}

}  // namespace fusevec_simulator

#define FUSEVEC_ASK(request, ...) fusevec_simulator::ask(fusevec_simulator::Request::request, __VA_ARGS__)

FUSEVEC_UNCHECKED inline unsigned char* fusevec_dynamic_shared() { return fusevec_simulator::dynamic_shared; }

inline void __syncthreads() { FUSEVEC_ASK(SyncBlock, 0); }
inline int __syncthreads_count(int predicate) { return (int)FUSEVEC_ASK(SyncBlock, predicate != 0); }
inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
inline int __syncthreads_and(int predicate) { return FUSEVEC_ASK(SyncBlock, predicate != 0) >> 32 == 0; }
inline void __syncwarp(unsigned mask = ~0u) { FUSEVEC_ASK(SyncWarp, mask); }

inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return FUSEVEC_ASK(Ballot, mask, predicate != 0);
}
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
// CUDA never promises that lanes run together, and here they do not.
inline unsigned __activemask() { return 1u << fusevec_simulator::lane(); }

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  return FUSEVEC_ASK(Match, mask, fusevec_simulator::to_word(value));
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return fusevec_simulator::shuffle(mask, value,
                                    (fusevec_simulator::lane() & -width) | (source & (width - 1)));
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const int lane = fusevec_simulator::lane(), source = lane - (int)(delta % warpSize);
  return fusevec_simulator::shuffle(mask, value, source < (lane & -width) ? lane : source);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const int lane = fusevec_simulator::lane(), source = lane + (int)(delta % warpSize);
  return fusevec_simulator::shuffle(mask, value, source > (lane | (width - 1)) ? lane : source);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
  const int lane = fusevec_simulator::lane(), source = (lane ^ flip) & (warpSize - 1);
  return fusevec_simulator::shuffle(mask, value, source > (lane | (width - 1)) ? lane : source);
}

// How host_intrinsics.cuh lets the scheduler see atomics and fences.
#define FUSEVEC_AFTER_FENCE FUSEVEC_ASK(Fence, 0)
#ifdef FUSEVEC_SIMULATOR_CHECKS
#define FUSEVEC_BEFORE_ATOMIC(address) FUSEVEC_ASK(Atomic, (fusevec_simulator::Word)address, sizeof *address)
#define FUSEVEC_AFTER_ATOMIC(changed) FUSEVEC_ASK(AtomicDone, changed)
#else
#define FUSEVEC_BEFORE_ATOMIC(address)
#define FUSEVEC_AFTER_ATOMIC(changed) \
  if (!(changed)) FUSEVEC_ASK(AtomicDone, false)
#endif
