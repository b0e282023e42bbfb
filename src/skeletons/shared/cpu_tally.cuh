// Scatters to the same places whose results never depend on timing, and that need no atomics. A worker
// collects what one chunk gives, and adds that to the results in its turn.
//
// `Results` has a `Row` of one value for each scatter, `none` and `combine` of those, and `add(index, row)`.
// If it `needs_order`, turns go by chunk. Otherwise they go to whoever comes first, and bins wait for the
// worker's end, so that a thread that is held up holds up no other.

namespace fv {

template <class Results, int Chunk>
struct Tally {
  using Row = typename Results::Row;
  static constexpr int most_copies = 4;  // of few bins, so that updates of a hot one overlap

  Results results;
  Row* bins;
  int bin_count, copy_stride;
  // Without bins: the runs of equal indices, after one that stands for none.
  i64* run_indices;
  Row* runs;
  i64 run_count, last_index;

  FV_INLINE void attach(Results given, u8* memory, int count, int copies) {
    results = given;
    bins = reinterpret_cast<Row*>(memory);
    run_indices = reinterpret_cast<i64*>(memory);
    runs = reinterpret_cast<Row*>(run_indices + Chunk + 8);
    bin_count = count;
    copy_stride = copies == most_copies ? count : 0;
  }

  FV_INLINE void clear_bins() {
    run_count = 0;
    last_index = -1;
    if (bin_count == 0) runs[0] = Results::none();
    for_steps(bin_count + (most_copies - 1) * copy_stride,
              [&](i64 bin) FV_LAMBDA { bins[bin] = Results::none(); });
  }

  FV_INLINE void put(bool wanted, i64 index, Row row, u32 turn) {
    if (!wanted) return;
    if (bin_count != 0) {
      Row& bin = bins[turn % most_copies * copy_stride + index];
      bin = Results::combine(bin, row);
      return;
    }
    // With no branch, since the runs of sorted keys are short and uneven.
    const i64 starts = last_index != index;
    Row total = Results::combine(runs[run_count & (starts - 1)], row);
    run_count += starts;
    run_indices[run_count] = last_index = index;
    runs[run_count] = total;
  }

  // `chunk` is negative at the worker's end.
  FV_INLINE void take_turn(Turns& turns, i64 chunk, const Host& host) {
    const bool waits_for_end = !Results::needs_order && bin_count != 0;
    if (waits_for_end != (chunk < 0)) return;
    for_steps((most_copies - 1) * copy_stride, [&](i64 k) FV_LAMBDA {
      const i64 bin = (most_copies - 1) * copy_stride - 1 - k;
      bins[bin] = Results::combine(bins[bin], bins[bin + copy_stride]);
    });
    const i64 turn = Results::needs_order ? chunk : turns.tickets.take();
    turns.now.await(turn, host);
    for_steps(bin_count, [&](i64 bin) FV_LAMBDA { results.add(bin, bins[bin]); });
    for_steps(run_count, [&](i64 k) FV_LAMBDA { results.add(run_indices[k + 1], runs[k + 1]); });
    turns.now.hand_on(turn);
    clear_bins();
  }

  FV_INLINE void flush_pending() {}
  FV_INLINE void flush_bins() {}
};

}  // namespace fv
