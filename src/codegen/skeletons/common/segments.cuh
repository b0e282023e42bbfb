// A segmented reduction walks a path with a step for each element and one for each segment's end. Equal
// pieces of that path are equal work, however the segments' sizes vary.

namespace fv {

// The total of the segment that is open at the end of a piece of the path.
template <class Pass>
struct OpenSegments {
  struct Open {
    typename Pass::State state;
    u32 starts_here;
  };
  static constexpr bool harmless_operators = Pass::harmless_operators;
  Pass& pass;

  FV_INLINE Open no_carry() const { return {pass.no_state(), 0}; }
  FV_INLINE Open combine(const Open& a, const Open& b) const {
    Open result = b;
    if (b.starts_here == 0) result = {pass.combine(a.state, b.state), a.starts_here};
    return result;
  }
};

// Bad offsets are reported where the segments' totals are used. Here they are only kept harmless.
template <class Pass>
struct Path {
  Pass& pass;
  i64 start = 0, steps = 0;

  FV_INLINE explicit Path(Pass& own) : pass(own) {
    if (pass.length == 0) return;
    start = offset(0);
    steps = larger<i64>(0, offset(pass.length) - start) + pass.length;
  }

  FV_INLINE i64 offset(i64 segment) const {
    return larger<i64>(0, smaller(pass.offset(segment), pass.elements));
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
    const i64 first = larger<i64>(0, smaller(start + begin - segments, pass.elements));
    const i64 count = smaller(end - begin - (segments_end - segments), pass.elements - first);
    return {first, int(larger<i64>(0, count))};
  }
  FV_INLINE int end_in(const Piece& piece, i64 segment) const {
    return int(larger<i64>(0, smaller<i64>(offset(segment + 1) - piece.first, piece.count)));
  }
};

// Runs everything that consumes a segment's total.
template <bool Edge, class Pass>
FV_INLINE typename Pass::Total leave_segment(Pass& pass, i64 segment, const typename Pass::State& state,
                                             typename Pass::Outputs outputs = {}) {
  typename Pass::LateInputs inputs;
  pass.template load_late<Edge>(inputs, segment, 1);
  auto total = pass.leave({}, inputs, outputs, state, state, segment, 0);
  pass.template store<false>(outputs, segment, 1);
  return total;
}

}  // namespace fv
