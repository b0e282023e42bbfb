// The first few cells that a chunk has filled, of a table in which each key has its own. Its later rows
// cannot change those, so where keys are few, a test in vectors spares nearly every visit to the table.

namespace fv {

struct FilledCells {
  static constexpr int most = 8;
  i32 indices[most];  // those past `count` repeat the last
  int count;

  // Calls `insert(i)` for each marked row but those of such cells. The rows must rise, from call to call too.
  template <int Lanes, class Insert>
  FV_INLINE void for_others(i32 (&marks)[Lanes], const i32* wanted, int rows, Insert insert) {
    if (count != 0) {
      for_lanes(Lanes, [&](i64 i) FV_LAMBDA { marks[i] |= mark(!has(wanted[i])); });
    }
    for_each_marked(marks, rows, [&](int i) FV_LAMBDA {
      insert(i);
      if (count == most || (count != 0 && has(wanted[i]))) return;
      for_steps(most - count, [&](i64 k) FV_LAMBDA { indices[count + k] = wanted[i]; });
      ++count;
    });
  }

  FV_INLINE i32 has(i32 index) const {
    i32 found = 0;
    unrolled<most>([&](int k) FV_LAMBDA { found |= indices[k] == index; });
    return found;
  }
};

}  // namespace fv
