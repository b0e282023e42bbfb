// Stable merging by merge path. Every index stays in range whatever `less` answers.

namespace fv {

// Whether the first `taken` merged items hold more than `from_first` of the first sequence.
template <class Pass, class First, class Second, class I>
FV_INLINE bool takes_more(Pass& pass, First first, Second second, I taken, I from_first) {
  return !pass.less(second(taken - 1 - from_first), first(from_first));
}

// Puts the merged items from `begin` to `end`. `first`, `second` and `put` go by position.
template <class Pass, class First, class Second, class Put, class I>
FV_INLINE void merge_range(Pass& pass, First first, I first_count, Second second, I second_count, I begin,
                           I end, Put put) {
  I i = larger<I>(0, begin - second_count);
  for (I high = smaller(begin, first_count); i < high;) {
    const I middle = (i + high) >> 1;
    if (takes_more(pass, first, second, begin, middle)) {
      i = middle + 1;
    } else {
      high = middle;
    }
  }

  I j = begin - i, at = begin;
  for (; at < end && i < first_count && j < second_count; ++at) {
    auto a = first(i), b = second(j);
    const bool second_leads = pass.less(b, a);
    put(at, second_leads ? b : a);
    i += !second_leads;
    j += second_leads;
  }
  for (; at < end && i < first_count; ++at) put(at, first(i++));
  for (; at < end; ++at) put(at, second(j++));
}

template <class Pass>
FV_INLINE void insertion_sort(Pass& pass, typename Pass::Item* items, int count) {
  for (int i = 1; i < count; ++i) {
    auto item = items[i];
    int place = i;
    for (; place > 0 && pass.less(item, items[place - 1]); --place) items[place] = items[place - 1];
    items[place] = item;
  }
}

// The two sequences that are merged into the output from `start` on.
struct MergePair {
  i64 start, first_count, second_start, second_count;
};

// A merge has one pair. A round of a sort has one for every two runs of its input.
template <class Pass>
FV_INLINE MergePair pair_at(const Pass& pass, i64 position) {
  if (!Pass::sorts) return {0, pass.first_length, 0, pass.length - pass.first_length};
  // A run is a power of two times the first, whose length is a constant and cheap to divide by.
  constexpr u64 first_run = Pass::threads * Pass::rows;
  const i64 start = (position / first_run & -(2 * (pass.run / first_run))) * first_run;
  const i64 middle = smaller(start + pass.run, pass.length);
  return {start, middle - start, middle, smaller(pass.run, pass.length - middle)};
}

}  // namespace fv
