namespace fv {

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

template <Combine How, class T, class Bin, bool AlwaysPrivate>
struct Scatterer {
  T* target;
  Bin* bins;
  int bin_count;  // zero without private bins
  int copy_bits;  // few bins come in copies, side by side, so that updates of a hot one overlap
  // A worker gathers consecutive values for one index, so that a hot index is not a queue for atomics.
  i64 pending_index = -1;
  T pending;

  FV_INLINE void attach(T* elements, u8* memory, int count, int copies) {
    target = elements;
    bins = reinterpret_cast<Bin*>(memory);
    bin_count = count;
    copy_bits = __builtin_ctz(copies);
  }

  FV_INLINE void clear_bins() {
    for (int bin = 0; bin < bin_count << copy_bits; ++bin) bins[bin] = Bin(neutral<How, T>());
  }

  // Of a private bin, or negative. `turn` is any number that changes from one call to the next.
  FV_INLINE i32 slot(bool wanted, i64 index, u32 turn) const {
    return wanted ? i32(u32(index) << copy_bits | (turn & ((1 << copy_bits) - 1))) : -1;
  }
  FV_INLINE void put_in(u32 slot, T value) { bins[slot] = combined<How>(bins[slot], Bin(value)); }

  FV_INLINE void put(bool wanted, i64 index, T value, u32 turn) {
    if (!wanted) return;
    if (AlwaysPrivate || bin_count != 0) {
      put_in(slot(true, index, turn), value);
    } else if (index == pending_index) {
      pending = combined<How>(pending, value);
    } else {
      flush_pending();
      pending_index = index;
      pending = value;
    }
  }

  FV_INLINE void flush_pending() {
    if (pending_index >= 0) combine_atomically<How>(target + pending_index, pending);
  }

  FV_INLINE void flush_bins() {
    for (int bin = 0; bin < bin_count; ++bin) {
      const Bin* copies = bins + (bin << copy_bits);
      T value = T(copies[0]);
      for_steps((1 << copy_bits) - 1,
                [&](i64 k) FV_LAMBDA { value = combined<How>(value, T(copies[k + 1])); });
      if (as_word(value) != as_word(neutral<How, T>())) combine_atomically<How>(target + bin, value);
    }
  }
};

}  // namespace fv
