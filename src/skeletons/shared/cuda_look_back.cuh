// Gives each tile the total of all earlier tiles, grouped the same way on every run.
//
// 32 tiles are a group and 32 groups a span. Tiles post their own totals, a group's last tile posts the
// group's, and a span's last tile posts everything up to there. Only spans form a serial chain.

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

// Blocks start in no promised order, and a tile must only wait for tiles that are running. The counter is a
// cache line after the one that `grid_fold` uses, and wraps to zero for the next launch.
FV_INLINE u32 take_tile(const Services& services) { return atomicInc(services.counters + 32, gridDim.x - 1); }

// Called by one whole warp with the tile's `total` in lane 0, which then holds the result.
template <class Fused, class Carry>
FV_INLINE Carry look_back(Fused& fused, const Services& services, u32 tile, const Carry& total) {
  const Board<Carry> board{reinterpret_cast<u64*>(services.boards), u32(services.epoch)};
  const u32 groups_start = gridDim.x, spans_start = groups_start + gridDim.x / 32 + 1;
  const u32 lane = lane_number(), group = tile / 32, span = tile / 1024;
  if (lane == 0) board.post(tile, total);

  // Lane i waits for tile i of this group and group i of this span, and lane 0 for the span before.
  Carry tiles = fused.no_carry(), groups = tiles, spans = tiles;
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
  tiles = warp_fold(fused, tiles);
  Carry whole_group = tiles;
  if (lane == 0 && tile % 32 == 31) {
    whole_group = fused.combine(tiles, total);
    board.post(groups_start + group, whole_group);
  }
  while (__any_sync(all_lanes, wants_group || wants_span)) poll_earlier_groups();

  groups = warp_fold(fused, groups);
  if (lane != 0) return groups;
  const Carry before_group = fused.combine(spans, groups);
  if (tile % 1024 == 1023) board.post(spans_start + span, fused.combine(before_group, whole_group));
  return fused.combine(before_group, tiles);
}

}  // namespace fv
