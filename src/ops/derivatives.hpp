#pragma once

// The derivatives of reductions and scans, which their operations note while `grad` traces. Each is built of
// operations that have derivatives too.

#include "graph/derivative.hpp"
#include "ops/record.hpp"

namespace fusevec::ops {

inline bool has_derivative(Type type) { return is_float(type) || is_complex(type); }
/// Whether `grad` is tracing, and may ask for that of one of the fields.
bool needs_derivative(const Fields& fields);
/// `value` where `live` holds, else zero. `live` may be null.
Ref only_where(const Ref& live, Ref value);

/// Marks what the user's own `where` or `filter` gives, as opposed to a choice of the library's.
Ref as_choice(Ref chosen);

/// From the real cotangent of an operation that is linear, with no negative weight, to that of its input.
using Linear = std::function<Ref(const Ref&)>;
/// Whether every element of an input has a part in the result.
enum class Reach : std::uint8_t { All, Some };
Cotangent pulled(const Cotangent& cotangent, const Linear& pull, Reach reach = Reach::All);

/// Which elements each total of a reduction combines.
struct Grouping {
  Linear spread;   ///< At each element, its total; or zero where it has none.
  Linear sum;      ///< The totals by Add, with their derivative.
  Linear product;  ///< Likewise, as a formula.
  Reach reach = Reach::All;
};
/// `totals`, which combine `items` by `each` field's operator, with their derivatives.
Fields differentiable_totals(const std::vector<Op>& each, const Fields& items, Fields totals,
                             const Grouping& grouping);
/// `extremes` are among `items`, as whole records. Those that tie share the derivative equally.
Fields shared_among_ties(const Fields& items, Fields extremes, const Grouping& grouping);

/// `scanned`, the inclusive scan of the flat `items` by `op`, with its derivative. It starts afresh where
/// `heads`, which may be null, holds.
Ref differentiable_scan(Op op, const Ref& heads, const Ref& items, Ref scanned);
/// The same for both arrays of a scan, whose fields from number `first` on have these operators.
ScanResults differentiable_scan(const std::vector<Op>& each, const Ref& heads, const Fields& items,
                                ScanResults scan, std::size_t first);
/// A new such scan.
Ref running(Op op, const Ref& heads, const Ref& items);

/// True at the start of each line of `width` positions.
Ref line_heads(const Length& length, Index width);

}  // namespace fusevec::ops
