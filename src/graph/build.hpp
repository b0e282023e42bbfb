#pragma once

// A builder for each kind of node. They check lengths, places and traces, and work out the result's length
// and interval. `name` is the user's operation, for error messages.

#include <string_view>

#include "graph/fault.hpp"
#include "graph/node.hpp"
#include "graph/product_layout.hpp"

namespace fusevec::graph {

class Trace;

/// Throws if the two are on different devices.
void check_places(const Ref& a, const Ref& b, std::string_view name);

// Leaves

Ref make_argument(Type type, std::uint64_t bits);
Ref make_literal(Type type, std::uint64_t bits);
Ref make_size(Index value);
Ref make_position(const Length& length);
Ref make_undefined(Type type, const Length& length);
/// Elements [begin, begin + count) of a Buffer, on the same storage.
Ref make_buffer_slice(const Ref& buffer, Index begin, Index count);

// Element-wise

/// Integer arithmetic on host numbers alone gives a host number.
Ref operation(Op op, Ref a);
Ref operation(Op op, Ref a, Ref b);
Ref operation(Op op, Ref a, Ref b, Ref c);
/// Cast or BitCast.
Ref conversion(Op op, Ref a, Type to);
/// `x` itself if it is already an array of that length.
Ref make_broadcast(Ref x, const Length& length, std::string_view name);
/// If the host knows `ok`, this gives `x` or throws the fault's error at once.
Ref make_check(Ref x, Ref ok, Ref value, Ref limit, FaultKind kind);
/// The k final states. `trace` made `state`, and is still open. `flags` is zero, Branch or Brief.
Fields make_loop(const Trace& trace, Fields init, Fields state, Ref condition, Fields next,
                 std::string_view name, std::uint8_t flags = 0);
/// Takes one argument for each parameter of `function`, of that type; a span's is its array alone.
Ref make_call(std::shared_ptr<const TextFunction> function, Fields arguments);
/// The integer node `x`, which the caller knows to lie in `interval`.
Ref within(Ref x, Interval interval);
Ref with_name(const Ref& x, std::shared_ptr<const std::string> name);
/// A copy of the Select or Scatter `x` that notes, in its `bits`, how many parts of a concat it completes.
Ref with_joined_parts(const Ref& x, std::size_t count);
/// That note, or zero.
std::size_t joined_parts(const Ref& x);

Ref make_afresh(Ref x, int pass);
/// `result` with the note that it is `unsorted` in the order of `keys`.
Ref make_sorted(Ref result, Ref unsorted, Ref radix_key, const Fields& keys);
/// Both forms have one type and length. `more` are the operands that the preference needs.
Ref make_either(Preference preference, Ref preferred, Ref otherwise, const Fields& more = {});

// Reads at another position, which the caller keeps in range

Ref make_view(Ref x, Ref offset, Ref stride, const Length& length);
Ref make_neighbour(Ref x, bool forward);
/// `flags` is zero, AtMostOnce or Often, or Spreads if `x` is a Field of a ReduceAlong.
/// `coordinates` is empty, or the line, the Size and the column of the index.
Ref make_read(Ref x, Ref index, Ref when, std::uint8_t flags = 0, const Fields& coordinates = {});
Ref make_locate(Ref offsets, Ref count, Ref position);

// Boundaries. Operands that are walked together already have one length.

/// A traced operator with its identity. `trace` made `parameters`, and is still open.
struct TracedMonoid {
  const Trace& trace;
  Fields identity;
  Fields parameters;
  Fields combined;
  bool commutative = false;
};

struct ScanResults {
  Fields inclusive;
  Fields exclusive;
  Fields totals;
};

Fields make_reduce(Fields x, TracedMonoid monoid, std::string_view name);
ScanResults make_scan(Fields x, TracedMonoid monoid, std::string_view name);
/// `count` is the number of segments.
Fields make_reduce_segments(Fields x, TracedMonoid monoid, Ref offsets, const Length& count,
                            std::string_view name);
/// Lines of `length` elements, above 1, that lie `inner` apart.
struct Lines {
  Index length, inner;

  Index piece() const { return inner == 1 ? long_line : column_piece; }
  Index pieces() const { return (length + piece() - 1) / piece(); }
};
/// `count` is the number of pieces in all lines.
Fields make_reduce_along(Fields x, TracedMonoid monoid, Lines lines, const Length& count,
                         std::string_view name);
Fields make_scan_along(Fields x, TracedMonoid monoid, Lines lines, bool exclusive, std::string_view name);
Fields make_sort_along(const Trace& trace, Fields x, Fields parameters, Ref less, Index length,
                       std::string_view name);
Ref make_count(Ref mask);
/// `rank` may be null, and `length` is then Count(mask).
Ref make_compact(Ref x, Ref mask, Ref rank, const Length& length);
Ref make_scatter(Ref base, Ref index, Ref value, Ref mask, ScatterOp op, std::uint8_t flags = 0);
/// A hash table of `cells` cells. `same_key` is a bool of `own` and `other`, the Parameters of `trace`.
/// A value that passes its first cell gets its top bit set.
Ref make_insert(const Trace& trace, const Length& cells, Ref index, Ref value, Ref mask, Ref own, Ref other,
                Ref same_key);
/// `x` holds the keys, and maybe one field of values.
Fields make_radix_sort(Fields x, std::uint8_t flags = 0);
Fields make_merge_sort(const Trace& trace, Fields x, Fields parameters, Ref less);
Fields make_merge(const Trace& trace, Fields x, Fields y, Fields parameters, Ref less, const Length& length);
/// Both have one type, a floating or a complex one.
Ref make_matmul(Ref left, Ref right, const ProductLayout& layout);

}  // namespace fusevec::graph
