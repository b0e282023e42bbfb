// A thread for each pack of columns in each piece of `height` lines. It has several lines' loads in flight.
//
// Each thread has its own `Fused`, whose only fold is `Phase0`. See lines.cuh for the members. It calls:
//   start, load          for each of its lines, with the inputs of the fold and of the main phase
//   element, keep        for each of its elements in order; then that element's main phase, and `store`
//   settle, end          for each of its columns
//   finish               thread 0 of block 0, which waits for no other

namespace fv {

template <class Fused>
struct Columns {
  using Phase = typename Fused::Phase0;
  static constexpr int width = Fused::width;

  Fused& fused;
  i64 column;
  typename Fused::Line line;
  typename Phase::State totals[width];

  template <int Count>
  FV_INLINE void add_lines(i64 number) {
    typename Phase::Inputs inputs[Count];
    typename Fused::Main::Inputs late[Count];
    const auto first = [&](int i) FV_LAMBDA { return (number + i) * fused.period + column; };
    unrolled<Count>([&](int i) FV_LAMBDA {
      fused.start(line, i, number + i, 0);
      fused.template load<false>(line, i, inputs[i], first(i), column, width);
      fused.template load<false>(line, i, late[i], first(i), column, width);
    });
    unrolled<Count>([&](int i) FV_LAMBDA {
      typename Fused::Kept kept;
      typename Fused::Outputs outputs;
      unrolled<width>([&](int j) FV_LAMBDA {
        const auto before = totals[j];
        totals[j] = fused.combine(before, fused.element(line, i, kept, j, inputs[i], first(i), column, j));
        fused.keep(kept, j, before, totals[j]);
        fused.element(line, i, kept, j, late[i], outputs, first(i), column, j);
      });
      fused.template store<false>(outputs, first(i), width);
    });
  }

  FV_INLINE void rarely_add_last_lines(i64 number, i64 end) {
#pragma unroll 1
    for (; number < end; ++number) add_lines<1>(number);
  }

  FV_INLINE void rarely_end(i64 place) {
    unrolled<width>([&](int j) FV_LAMBDA {
      fused.settle(line, 0, place + j, totals[j]);
      fused.end(line, 0, place + j);
    });
  }
};

// The first line of the piece that has the total `place`, and the line after its last.
template <class Fused>
FV_INLINE void rarely_find_piece(const Fused& fused, i64 place, i64& column, i64& number, i64& end) {
  const i64 pieces = divide_up(fused.height, column_piece), piece = u64(place) / u64(fused.period),
            outer = u64(piece) / u64(pieces);
  column = place - piece * fused.period;
  number = outer * fused.height + (piece - outer * pieces) * column_piece;
  end = smaller(number + column_piece, (outer + 1) * fused.height);
}

template <class Fused, class Arguments>
FV_INLINE void run_columns(const Arguments& arguments) {
  Fused fused(arguments, nullptr);
  if (blockIdx.x == 0 && threadIdx.x == 0) fused.finish({}, {});
  const i64 place = (i64(blockIdx.x) * Fused::threads + threadIdx.x) * Fused::width;
  Columns<Fused> own{fused};
  i64 number, end;
  rarely_find_piece(fused, place, own.column, number, end);
  if (number * fused.period >= fused.length) return;

  unrolled<Fused::width>([&](int j) FV_LAMBDA { own.totals[j] = fused.none(typename Fused::Phase0{}); });
#pragma unroll 1
  for (; number + Fused::batch <= end; number += Fused::batch) own.template add_lines<Fused::batch>(number);
  if constexpr (Fused::batch > 1) own.rarely_add_last_lines(number, end);
  own.rarely_end(place);
}

}  // namespace fv
