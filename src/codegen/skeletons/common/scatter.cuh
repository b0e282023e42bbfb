// Scatters that combine. Where the bins fit, a block or worker combines into a private copy and adds that at
// the end.

namespace fv {

enum class Combine { Add, Minimum, Maximum, And, Or, Xor };

template <Combine How, class T>
FV_INLINE T combined(T a, T b) {
  if constexpr (is_real<T>) {
    return How == Combine::Add ? a + b : How == Combine::Minimum ? minimum(a, b) : maximum(a, b);
  } else {
    if (How == Combine::Add) return T(u64(a) + u64(b));
    if (How == Combine::Minimum) return smaller(a, b);
    if (How == Combine::Maximum) return larger(a, b);
    return T(How == Combine::And ? a & b : How == Combine::Or ? a | b : a ^ b);
  }
}

template <Combine How, class T>
FV_INLINE T neutral() {
  if constexpr (is_real<T>) {
    const T infinity = T(bit_cast<f32>(0x7F800000U));
    return How == Combine::Add ? T(-0.0) : How == Combine::Minimum ? infinity : -infinity;
  } else {
    return How == Combine::Minimum   ? highest<T>
           : How == Combine::Maximum ? lowest<T>
           : How == Combine::And     ? T(-1)
                                     : T(0);
  }
}

template <class T>
FV_INLINE auto as_word(T a) {
  if constexpr (sizeof(T) == 8) {
    return bit_cast<u64>(a);
  } else if constexpr (is_real<T>) {
    return bits_of(a);
  } else {
    return u32(zero_extend(a));
  }
}

#ifdef FV_CPU

template <Combine How, class T>
FV_INLINE void combine_atomically(T* target, T value) {
  if constexpr (How == Combine::Add && !is_real<T>) {
    __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
  } else {
    T seen, wanted;
    __atomic_load(target, &seen, __ATOMIC_RELAXED);
    do {
      wanted = combined<How>(seen, value);
    } while (as_word(wanted) != as_word(seen) &&
             !__atomic_compare_exchange(target, &seen, &wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  }
}

template <Combine How, class T>
FV_INLINE void combine_privately(T* target, T value) {
  *target = combined<How>(*target, value);
}

#else

template <Combine How, class T>
FV_INLINE void combine_atomically(T* target, T value) {
  using Word = decltype(as_word(value));
  constexpr bool native = sizeof(T) >= 4 && !is_real<T>;
  if constexpr (How == Combine::Add && is_real<T>) {
    // The hardware flushes subnormal floats to zero, which only shows where a tiny one is added.
    if (sizeof(T) == 8 || !(fabsf(f32(value)) < 0x1p-100F)) return void(atomicAdd(target, value));
  }
  if constexpr (native && How == Combine::Add) {
    atomicAdd(reinterpret_cast<Word*>(target), Word(value));
  } else if constexpr (native && How == Combine::Minimum) {
    atomicMin(target, value);
  } else if constexpr (native && How == Combine::Maximum) {
    atomicMax(target, value);
  } else if constexpr (native && How == Combine::And) {
    atomicAnd(reinterpret_cast<Word*>(target), Word(value));
  } else if constexpr (native && How == Combine::Or) {
    atomicOr(reinterpret_cast<Word*>(target), Word(value));
  } else if constexpr (native) {
    atomicXor(reinterpret_cast<Word*>(target), Word(value));
  } else {
    // Swap the word that holds the element. These operators settle, so most threads only read.
    const int byte = int(reinterpret_cast<u64>(target) % sizeof(Word));
    Word* word = reinterpret_cast<Word*>(reinterpret_cast<u8*>(target) - byte);
    for (Word seen = *(volatile Word*)word;;) {
      const Word part = seen >> 8 * byte;
      T old;
      copy_bytes(&old, &part, sizeof old);
      const Word change = (as_word(old) ^ as_word(combined<How>(old, value))) << 8 * byte;
      if (change == 0) return;
      const Word found = atomicCAS(word, seen, seen ^ change);
      if (found == seen) return;
      seen = found;
    }
  }
}

template <Combine How, class T>
FV_INLINE void combine_privately(T* target, T value) {
  combine_atomically<How>(target, value);
}

#endif

// `Bin` is the type of the private copy: narrower than T where it only counts.
template <Combine How, class T, class Bin>
struct Scatterer {
#ifdef FV_CPU
  // Few bins come in several copies, so that updates of a hot one overlap. The host leaves room for them.
  static constexpr int most_copies = 4, copies_bytes = 16384;
  static constexpr bool bins_bear_contention = true;
#else
  static constexpr int most_copies = 1, copies_bytes = 0;
  static constexpr bool bins_bear_contention = sizeof(Bin) == 4 && !is_real<Bin>;
#endif

  T* target;
  Bin* bins;
  int bin_count;  // zero without a private copy
  int copy_stride;
  // A thread gathers consecutive values for one index, so that a hot index is not a queue for atomics.
  i64 pending_index = -1;
  T pending;

  FV_INLINE void attach(T* elements, u8* memory, int count) {
    target = elements;
    bins = reinterpret_cast<Bin*>(memory);
    bin_count = count;
    copy_stride = most_copies > 1 && most_copies * count * sizeof(Bin) <= copies_bytes ? count : 0;
  }

  FV_INLINE void clear_bins(int thread, int threads) {
    const int all = bin_count + (most_copies - 1) * copy_stride;
    for (int bin = thread; bin < all; bin += threads) bins[bin] = Bin(neutral<How, T>());
  }

  // `turn` is any number that changes from one call to the next.
  FV_INLINE void put(i64 index, T value, u32 turn) {
    if (bins_bear_contention && bin_count != 0) {
      combine_privately<How>(bins + turn % most_copies * copy_stride + int(index), Bin(value));
    } else if (index == pending_index) {
      pending = combined<How>(pending, value);
    } else {
      flush_pending();
      pending_index = index;
      pending = value;
    }
  }

  FV_INLINE void flush_pending() {
    if (pending_index < 0) return;
    if (!bins_bear_contention && bin_count != 0) {
      combine_privately<How>(bins + int(pending_index), Bin(pending));
    } else {
      combine_atomically<How>(target + pending_index, pending);
    }
  }

  FV_INLINE void flush_bins(int thread, int threads) {
    for (int bin = thread; bin < bin_count; bin += threads) {
      T value = T(bins[bin]);
      for (int copy = 1; copy < most_copies && copy_stride != 0; ++copy) {
        value = combined<How>(value, T(bins[copy * copy_stride + bin]));
      }
      if (as_word(value) != as_word(neutral<How, T>())) combine_atomically<How>(target + bin, value);
    }
  }
};

}  // namespace fv
