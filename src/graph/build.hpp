#pragma once

// A builder for each kind of node. They check lengths, places and traces, and work out the result's length
// and interval. `name` is the user's operation, for error messages.

#include <string_view>

#include "graph/fault.hpp"
#include "graph/node.hpp"

namespace fusevec::graph {

class Trace;

// Leaves

Ref make_argument(Type type, std::uint64_t bits);
Ref make_literal(Type type, std::uint64_t bits);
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
/// The k final states. `trace` made `state`, and is still open.
Fields make_loop(const Trace& trace, Fields init, Fields state, Ref condition, Fields next);
/// Takes one argument for each parameter of `function`, of that type; a span's is its array alone.
Ref make_call(std::shared_ptr<const TextFunction> function, Fields arguments);
/// A copy of the integer node `x`, which the caller knows to lie in `interval`.
Ref within(const Ref& x, Interval interval);

// Reads at another position, which the caller keeps in range

Ref make_view(Ref x, Ref offset, Ref stride, const Length& length);
Ref make_neighbour(Ref x, bool forward);
/// `flags` is zero or Once.
Ref make_read(Ref x, Ref index, Ref when, std::uint8_t flags = 0);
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
Ref make_count(Ref mask);
/// `rank` may be null, and `length` is then Count(mask).
Ref make_compact(Ref x, Ref mask, Ref rank, const Length& length);
Ref make_scatter(Ref base, Ref index, Ref value, Ref mask, ScatterOp op);
/// `x` holds the keys, and maybe one field of values.
Fields make_radix_sort(Fields x);
Fields make_merge_sort(const Trace& trace, Fields x, Fields parameters, Ref less);
Fields make_merge(const Trace& trace, Fields x, Fields y, Fields parameters, Ref less, const Length& length);

}  // namespace fusevec::graph
