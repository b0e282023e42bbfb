// Gives each tile the total of all earlier tiles, grouped the same way on every run.
//
// 32 tiles are a group and 32 groups a span. Tiles post their own totals, the last tile of a group posts the
// group's, and the last tile of a span posts everything up to there: the only serial chain is from span to
// span.

namespace fv {

// Each 32 bits of an entry share a word with the launch's epoch, so it needs no fence and no clearing.
// Entries start on cache lines of their own.
template <class T>
struct Board {
  static constexpr int entry_words = (Words<T>::count + 15) / 16 * 16;
  volatile u64* words;
  u32 epoch;

  FV_INLINE void post(u32 entry, const T& value) const {
    const Words<T> parts(value);
#pragma unroll
    for (int i = 0; i < Words<T>::count; ++i)
      words[u64(entry) * entry_words + i] = u64(epoch) << 32 | parts.at[i];
  }

  // Reads the entry if it is `wanted` and there, and tells whether it is still wanted.
  FV_INLINE bool poll(bool wanted, u32 entry, T& value) const {
    if (!wanted) return false;
    Words<T> parts;
    bool posted = true;
#pragma unroll
    for (int i = 0; i < Words<T>::count; ++i) {
      const u64 word = words[u64(entry) * entry_words + i];
      parts.at[i] = u32(word);
      posted &= u32(word >> 32) == epoch;
    }
    if (posted) value = parts.value();
    return !posted;
  }
};

// Called by one whole warp with the tile's `total` in lane 0, which then holds the result.
template <class Pass, class Carry>
FV_INLINE Carry look_back(Pass& pass, const Services& services, u32 tile, const Carry& total) {
  const Board<Carry> board{reinterpret_cast<u64*>(services.boards), u32(services.epoch)};
  const u32 groups_start = gridDim.x, spans_start = groups_start + gridDim.x / 32 + 1;
  const u32 lane = lane_number(), group = tile / 32, span = tile / 1024;
  if (lane == 0) board.post(tile, total);

  // Lane i waits for the i-th tile of this group and the i-th group of this span, and lane 0 for the last
  // span.
  Carry tiles = pass.no_carry(), groups = tiles, spans = tiles;
  bool wants_tile = lane < tile % 32, wants_group = lane < group % 32, wants_span = lane == 0 && span > 0;
  const auto poll_earlier_groups = [&] {
    wants_group = board.poll(wants_group, groups_start + span * 32 + lane, groups);
    wants_span = board.poll(wants_span, spans_start + span - 1, spans);
  };
  do {
    wants_tile = board.poll(wants_tile, group * 32 + lane, tiles);
    poll_earlier_groups();
  } while (__any_sync(all_lanes, wants_tile));

  // Post the group before waiting for earlier ones, or groups would form a chain too.
  tiles = warp_fold(pass, tiles);
  Carry whole_group = tiles;
  if (lane == 0 && tile % 32 == 31) {
    whole_group = pass.combine(tiles, total);
    board.post(groups_start + group, whole_group);
  }
  while (__any_sync(all_lanes, wants_group || wants_span)) poll_earlier_groups();

  groups = warp_fold(pass, groups);
  if (lane != 0) return groups;
  const Carry before_group = pass.combine(spans, groups);
  if (tile % 1024 == 1023) board.post(spans_start + span, pass.combine(before_group, whole_group));
  return pass.combine(before_group, tiles);
}

}  // namespace fv
