// CUDA's atomics, fences and bit counts for a host compiler: in the simulator, and in text on the CPU device.

#if !defined(__CUDACC_RTC__) && !defined(FUSEVEC_HOST_INTRINSICS)
#define FUSEVEC_HOST_INTRINSICS

#ifndef FUSEVEC_SIMULATOR
#define FUSEVEC_UNCHECKED
#define FUSEVEC_AFTER_FENCE
#define FUSEVEC_BEFORE_ATOMIC(address)
#define FUSEVEC_AFTER_ATOMIC(changed)
#endif

namespace fusevec_atomics {

enum Operation { Add, Sub, Exch, Min, Max, And, Or, Xor, Inc, Dec, CAS };

template <Operation operation, class T>
T combine(T old, T value, T expected) {
  if constexpr (operation == Add) return old + value;
  if constexpr (operation == Exch) return value;
  if constexpr (operation == Min) return value < old ? value : old;
  if constexpr (operation == Max) return old < value ? value : old;
  if constexpr (operation == And) return old & value;
  if constexpr (operation == Or) return old | value;
  if constexpr (operation == Xor) return old ^ value;
  if constexpr (operation == Inc) return old >= value ? 0 : old + 1;
  if constexpr (operation == Dec) return old == 0 || old > value ? value : old - 1;
  if constexpr (operation == CAS) return old == expected ? value : old;
}

template <Operation operation, class T>
FUSEVEC_UNCHECKED T update(T* address, T value, T expected = 0) {
  FUSEVEC_BEFORE_ATOMIC(address);
  T old;
  if constexpr ((operation == Add || operation == Sub) && T(0.5) == 0) {
    old = __atomic_fetch_add(address, operation == Add ? value : T(0u - (unsigned)value), __ATOMIC_ACQ_REL);
    FUSEVEC_AFTER_ATOMIC(value != 0);
  } else {
    T next;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do {
      next = combine<operation>(old, value, expected);
    } while (!__atomic_compare_exchange(address, &old, &next, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED));
    FUSEVEC_AFTER_ATOMIC(next != old);
  }
  return old;
}

}  // namespace fusevec_atomics

// Exactly CUDA's overloads, so that text which compiles here compiles there. They are templates only so that
// those not called cost no compile time.
#define FUSEVEC_ATOMIC(name, T)                                                  \
  template <class Same = T>                                                      \
  T atomic##name(T* address, T value) {                                          \
    return fusevec_atomics::update<fusevec_atomics::name, Same>(address, value); \
  }
#define FUSEVEC_ATOMIC_INTEGERS(name) \
  FUSEVEC_ATOMIC(name, int) FUSEVEC_ATOMIC(name, unsigned) FUSEVEC_ATOMIC(name, unsigned long long)
#define FUSEVEC_ATOMIC_CAS(T)                                                             \
  template <class Same = T>                                                               \
  T atomicCAS(T* address, T expected, T value) {                                          \
    return fusevec_atomics::update<fusevec_atomics::CAS, Same>(address, value, expected); \
  }

// clang-format off
FUSEVEC_ATOMIC_INTEGERS(Add) FUSEVEC_ATOMIC(Add, float) FUSEVEC_ATOMIC(Add, double)
FUSEVEC_ATOMIC(Sub, int) FUSEVEC_ATOMIC(Sub, unsigned)
FUSEVEC_ATOMIC_INTEGERS(Exch) FUSEVEC_ATOMIC(Exch, float)
FUSEVEC_ATOMIC_INTEGERS(Min) FUSEVEC_ATOMIC(Min, long long)
FUSEVEC_ATOMIC_INTEGERS(Max) FUSEVEC_ATOMIC(Max, long long)
FUSEVEC_ATOMIC_INTEGERS(And) FUSEVEC_ATOMIC(And, long long)
FUSEVEC_ATOMIC_INTEGERS(Or) FUSEVEC_ATOMIC(Or, long long)
FUSEVEC_ATOMIC_INTEGERS(Xor) FUSEVEC_ATOMIC(Xor, long long)
FUSEVEC_ATOMIC(Inc, unsigned) FUSEVEC_ATOMIC(Dec, unsigned)
FUSEVEC_ATOMIC_CAS(unsigned short) FUSEVEC_ATOMIC_CAS(int) FUSEVEC_ATOMIC_CAS(unsigned)
FUSEVEC_ATOMIC_CAS(unsigned long long)

inline void __threadfence() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  FUSEVEC_AFTER_FENCE;
}
// clang-format on
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

#endif
