// Stable merging by merge path. Every index stays in range whatever `less` answers.

namespace fv {

// Whether the first `taken` merged items hold more than `from_first` of the first sequence.
template <class Fused, class First, class Second, class I>
FV_INLINE bool takes_more(Fused& fused, First first, Second second, I taken, I from_first) {
  return !fused.less(second(taken - 1 - from_first), first(from_first));
}

// How many of the first `taken` merged items come from the first sequence.
template <class Fused, class First, class Second, class I>
FV_INLINE I merge_split(Fused& fused, First first, I first_count, Second second, I second_count, I taken) {
  I low = larger<I>(0, taken - second_count);
  for (I high = smaller(taken, first_count); low < high;) {
    const I middle = (low + high) >> 1;
    if (takes_more(fused, first, second, taken, middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// The two sequences that are merged into the output from `start` on.
struct MergePair {
  i64 start, first_count, second_start, second_count;
};

// A merge has one pair. A round of a sort has one for every two runs of its input.
template <class Fused>
FV_INLINE MergePair pair_at(const Fused& fused, i64 position) {
  if (!Fused::sorts) return {0, fused.first_length, 0, fused.length - fused.first_length};
  // A run is a power of two times the first, whose length is a constant and cheap to divide by.
  constexpr u64 first_run = Fused::threads * Fused::packs;
  const i64 start = (position / first_run & -(2 * (fused.run / first_run))) * first_run;
  const i64 middle = smaller(start + fused.run, fused.length);
  return {start, middle - start, middle, smaller(fused.run, fused.length - middle)};
}

}  // namespace fv
