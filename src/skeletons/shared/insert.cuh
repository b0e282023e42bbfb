// Fills a hash table by linear probing. A cell is zero, or stands for a row. Once it has a key it keeps that,
// so a thread that passes it never has to come back. Its top bit says that the row began at an earlier cell.

namespace fv {

template <class T>
struct Cell {
  T field0;
};

// Gives what was there before.
template <class T>
FV_INLINE T swap_cell(T* cell, T expected, T value) {
#ifdef FV_CPU
  __atomic_compare_exchange_n(cell, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#else
  return atomicCAS(cell, expected, value);
#endif
}

template <class T>
FV_INLINE void lower_cell(T* cell, T seen, T value) {
#ifdef FV_CPU
  while (value < seen &&
         !__atomic_compare_exchange_n(cell, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#else
  if (value < seen) atomicMin(cell, value);
#endif
}

// Rows come roughly in order, so most of those that repeat a key only read.
template <class T, class Same>
FV_INLINE bool insert(T* cells, i64 index, i64 last, T value, Same same_key) {
#pragma unroll 1
  for (; index < last; ++index, value |= T(1) << (bit_width<T> - 1)) {
    T seen = *static_cast<volatile T*>(cells + index);
    if (seen == 0) seen = swap_cell(cells + index, T(0), value);
    if (seen == 0) return true;
    if (same_key(value, seen)) return lower_cell(cells + index, seen, value), true;
  }
  return false;
}

FV_INLINE void rarely_overflow(FaultChannel faults, u64 code) { record_fault(faults, code, 0, -1); }

}  // namespace fv
