// A segmented reduction walks a path with a step for each element and one for each segment's end. Equal
// pieces of that path are equal work, however the segments' sizes vary.

namespace fv {

// Bad offsets are reported where the segments' totals are used. Here they are only kept harmless.
template <class Fused>
struct Path {
  Fused& fused;
  i64 start = 0, steps = 0;

  FV_INLINE explicit Path(Fused& own) : fused(own) {
    if (fused.length == 0) return;
    start = offset(0);
    steps = larger<i64>(0, offset(fused.length) - start) + fused.length;
  }

  FV_INLINE i64 offset(i64 segment) const {
    return larger<i64>(0, smaller(fused.offset(segment), fused.item_count));
  }
  FV_INLINE bool ends_before(i64 segment, i64 step) const {
    return step >= steps || (step > 0 && offset(segment + 1) - start + segment < step);
  }

  // The elements of the steps from `begin` to `end`, in which `segments` to `segments_end` end.
  struct Piece {
    i64 first;
    int count;
  };
  FV_INLINE Piece piece(i64 begin, i64 end, i64 segments, i64 segments_end) const {
    const i64 first = larger<i64>(0, smaller(start + begin - segments, fused.item_count));
    const i64 count = smaller(end - begin - (segments_end - segments), fused.item_count - first);
    return {first, int(larger<i64>(0, count))};
  }
  FV_INLINE int place_in(const Piece& piece, i64 offset) const {
    return int(smaller(larger(offset, piece.first), piece.first + piece.count) - piece.first);
  }
  FV_INLINE int end_in(const Piece& piece, i64 segment) const {
    return place_in(piece, fused.offset(segment + 1));
  }
};

// How many segments end before `step`. The answer never falls as `step` rises, so each segment belongs to
// one piece even if the offsets are bad.
template <class Fused>
FV_INLINE i64 segments_before(const Path<Fused>& path, i64 step) {
  i64 low = 0;
  for (i64 high = path.fused.length; low < high;) {
    const i64 middle = (low + high) >> 1;
    if (path.ends_before(middle, step)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Runs everything that consumes a segment's total.
template <bool Edge, class Fused>
FV_INLINE typename Fused::Total leave_segment(Fused& fused, i64 segment, const typename Fused::State& state,
                                              typename Fused::Outputs outputs = {}) {
  typename Fused::LateInputs inputs;
  fused.template load_late<Edge>(inputs, segment, 1);
  auto total = fused.leave({}, inputs, outputs, state, state, segment, 0);
  fused.template store<false>(outputs, segment, 1);
  return total;
}

}  // namespace fv
