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
  // Few bins come in four copies, so that updates of a hot one overlap.
  static constexpr int most_copies = 4;

  T* target;
  Bin* bins;
  int bin_count;  // zero without private bins
  int copy_stride;
  // A worker gathers consecutive values for one index, so that a hot index is not a queue for atomics.
  i64 pending_index = -1;
  T pending;

  FV_INLINE void attach(T* elements, u8* memory, int count, int copies) {
    target = elements;
    bins = reinterpret_cast<Bin*>(memory);
    bin_count = count;
    copy_stride = copies == most_copies ? count : 0;
  }

  FV_INLINE void clear_bins() {
    const int all = bin_count + (most_copies - 1) * copy_stride;
    for (int bin = 0; bin < all; ++bin) bins[bin] = Bin(neutral<How, T>());
  }

  // `turn` is any number that changes from one call to the next.
  FV_INLINE void put(bool wanted, i64 index, T value, u32 turn) {
    if (!wanted) return;
    if (AlwaysPrivate || bin_count != 0) {
      Bin& bin = bins[turn % most_copies * copy_stride + int(index)];
      bin = combined<How>(bin, Bin(value));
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
      T value = T(bins[bin]);
      for (int copy = 1; copy < most_copies && copy_stride != 0; ++copy) {
        value = combined<How>(value, T(bins[copy * copy_stride + bin]));
      }
      if (as_word(value) != as_word(neutral<How, T>())) combine_atomically<How>(target + bin, value);
    }
  }
};

}  // namespace fv
