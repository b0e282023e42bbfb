// Runs a search for many elements. Each loop asks memory for what a later turn of its own will read, since a
// burst of requests would leave the core idle. See codegen/searches.cpp for the members.

namespace fv {

template <int Value>
struct SearchNumber {};

// It has its own copy of `Fused`, so that the caller's stays in registers.
template <class Number, class Fused>
FV_APART void search_in_steps(Fused fused, Number number, i64 from, int count) {
  constexpr int block = 16, blocks_ahead = 6, runs_ahead = 16;
  alignas(64) i64 indices[Fused::search_span];
  alignas(64) i32 may_step[Fused::search_span + 64];
#pragma GCC unroll 1
  for (int next = 0; next < count + blocks_ahead * block; next += block) {
    if (next < count) fused.preload_searched(from + next + prefetch_distance / 2, block);
    for_lanes(smaller(block, count - next),
              [&](i64 k) FV_LAMBDA { indices[next + k] = fused.first_look(number, from, next + k); });
    if (next >= block && next <= count) {
      for (int k = -block; k < 0; ++k) fused.ask(number, indices[next + k]);
    }
    const int first = next - blocks_ahead * block;
    if (first < 0) continue;
    for_lanes(smaller(block, count - first), [&](i64 k) FV_LAMBDA {
      may_step[first + k] = mark(fused.start(number, from, first + k, indices[first + k]));
    });
  }
  int unsettled[Fused::search_span], left = 0;
  for_each_marked(may_step, count, [&](int k) FV_LAMBDA { unsettled[left++] = k; });
  for_steps(left + runs_ahead, [&](i64 k) FV_LAMBDA {
    if (k < left) fused.ask_more(number, from, unsettled[k], indices[unsettled[k]]);
    if (k -= runs_ahead; k >= 0) fused.run(number, from, unsettled[k], indices[unsettled[k]]);
  });
}

}  // namespace fv
