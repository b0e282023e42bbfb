// What the generated struct has for the skeletons that walk lines. A line is `period` consecutive positions.
//
// `Line` holds what is computed once for each of `batch` lines, and `Kept` what one phase leaves for the next
// at each of `slots` elements. The skeleton chooses the `lane` of a line and the `slot` of an element.
//   start          a line's first values, from its number and the place of its total
//   each_fold      calls a function with a tag for each fold, which names its `Inputs` and `State`
//   load, element  a pack's `Inputs`, and an element's item. For `Main::Inputs` it feeds the sinks
//   none, combine  the fold's monoid; or `less`, if the tag `sorts`
//   keep           an element's running or sorted value, if the tag `scans` or `sorts`
//   settle         the line's values that follow from the fold's total
//   end            a total's stores and faults, and what it adds to the reductions of the whole array

namespace fv {

constexpr i64 tiny_line = 16, short_line = 512, long_line = 16384, column_piece = 128;

// The columns of a piece at which every test of a border holds, as those of a stencil or a `pad`.
struct Interior {
  i64 begin, end;

  // Keeps those at which `start` plus the column is in [0, limit).
  FV_INLINE void keep_within(i64 start, u64 limit) {
    constexpr i64 far = 1LL << 61;
    start = larger(-far, smaller(start, far));
    begin = smaller(larger(begin, -start), end);
    end = larger(begin, smaller(end, i64(smaller<u64>(limit, far)) - start));
  }
};

// Calls `exchange(i, j)`, with i < j, for this thread's share of a network that sorts `count` items, and
// `wait()` between its rounds. Whatever the order answers, the items are only permuted.
template <class Exchange, class Wait>
FV_INLINE void sorting_network(int count, int thread, int threads, Exchange exchange, Wait wait) {
  for (int run = 1; run < count; run *= 2) {
    for (int distance = run; distance > 0; distance /= 2) {
      for (int pair = thread;; pair += threads) {
        const int i = 2 * pair - (pair & (distance - 1));
        const int j = distance == run ? i ^ (2 * run - 1) : i + distance;
        if (i >= count) break;
        if (j < count) exchange(i, j);
      }
      wait();
    }
  }
}

}  // namespace fv
