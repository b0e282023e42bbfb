#pragma once

// The operations on shapes and along axes, without their C++ types. See ops.hpp.

#include <optional>

#include "fusevec/detail/ops.hpp"
#include "fusevec/shape.hpp"

namespace fusevec::detail {

// Both wait for axis 0 if they need it, and it depends on data.
FUSEVEC_API Shape shape_of(const Ref& x);
FUSEVEC_API Index extent_of(const Ref& x, Index axis);
FUSEVEC_API int rank_of(const Ref& x);
/// The number of elements. Throws if an extent is negative, or they are too many.
FUSEVEC_API Index checked_size(const Shape& shape, std::string_view name);
/// Throws unless `result` has the shape of `destination`.
FUSEVEC_API void check_update(const Ref& destination, const Ref& result);

// Views. `shaped` is `reshape` for the operation `name`, with no extent left open.
FUSEVEC_API Fields shaped(Fields x, const Shape& shape, std::string_view name);
FUSEVEC_API Fields reshape(Fields x, const Shape& shape);
FUSEVEC_API Fields flatten(Fields x);
FUSEVEC_API Fields transpose(Fields x);
FUSEVEC_API Fields permute(Fields x, std::span<const Index> order);
FUSEVEC_API Fields expand_dims(Fields x, const Axis& axis);
/// With no axis, every one of extent 1.
FUSEVEC_API Fields squeeze(Fields x, const Axis& axis);
FUSEVEC_API Fields broadcast_to(Fields x, const Shape& shape);
FUSEVEC_API Fields windows(Fields x, Index size, const Axis& axis);
FUSEVEC_API Fields reverse(Fields x, const Axis& axis);
FUSEVEC_API std::vector<Fields> split(Fields x, Index parts, const Axis& axis);
/// `f` takes `parameters` I64s, which must be one for each axis.
FUSEVEC_API Fields tabulate(const Shape& shape, int parameters, Callable f);

/// One argument of `x(...)` or `at(...)`.
struct Selector {
  enum class Kind : std::uint8_t { Integer, Value, Range, NewAxis, Ellipsis };

  Kind kind = Kind::Range;
  std::optional<Index> begin, end;  ///< An Integer is in `begin`.
  Index step = 1;
  Ref value;  ///< A single I64.
};

FUSEVEC_API Fields select(Fields x, std::span<const Selector> selectors);
/// All selectors are Integers or Values.
FUSEVEC_API Fields select_one(Fields x, std::span<const Selector> selectors);
/// `in_place` says that the result replaces `base`. `values` may be one value.
FUSEVEC_API Fields overwrite(Fields base, std::span<const Selector> selectors, Fields values, bool in_place);

// Rearrange
enum class Padding : std::uint8_t { edge, wrap, reflect };
FUSEVEC_API Fields shift(Fields x, Index by, const Fields& fill, const Axis& axis);
FUSEVEC_API Fields rotate(Fields x, Index by, const Axis& axis);
FUSEVEC_API Fields repeat(Fields x, Index times, const Axis& axis);
FUSEVEC_API Fields repeat_each(Fields x, Ref counts, const Axis& axis);
FUSEVEC_API Fields take(Fields x, Ref indices, const Axis& axis);
FUSEVEC_API Fields take_along(Fields x, Ref indices, const Axis& axis);
FUSEVEC_API Fields filter(Fields x, Ref mask, const Axis& axis);
FUSEVEC_API Fields concat(std::vector<Fields> parts, const Axis& axis);
FUSEVEC_API Fields stack(std::vector<Fields> parts, const Axis& axis);
/// `fill` is empty for a `Padding`.
FUSEVEC_API Fields pad(Fields x, Index before, Index after, const Fields& fill, Padding mode,
                       const Axis& axis);

// Reduce
struct Over {
  const Axis& axis;
  bool keep;
};
FUSEVEC_API Fields reduce(Fields x, Fields init, Callable op, Over over);
FUSEVEC_API Ref sum(Ref x, Over over);
FUSEVEC_API Ref product(Ref x, Over over);
FUSEVEC_API Ref mean(Ref x, Over over);
FUSEVEC_API Ref variance(Ref x, Over over);
FUSEVEC_API Fields extreme(Op op, Fields x, Over over);
FUSEVEC_API Ref extreme_position(Op op, Fields x, Over over);
FUSEVEC_API Ref count(Ref mask, Over over);
FUSEVEC_API Ref any(Ref mask, Over over);
FUSEVEC_API Ref all(Ref mask, Over over);
// These take F32 or F64.
FUSEVEC_API Ref logsumexp(Ref x);
FUSEVEC_API Ref logsumexp(Ref x, Over over);
FUSEVEC_API Ref softmax(Ref x, const Axis& axis);
FUSEVEC_API Ref log_softmax(Ref x, const Axis& axis);

// Along one axis
FUSEVEC_API Fields inclusive_scan(Fields x, Callable op, const Axis& axis, std::string_view name);
FUSEVEC_API Fields exclusive_scan(Fields x, Fields init, Callable op, const Axis& axis);
FUSEVEC_API Fields sort(Fields x, Ordering order, const Axis& axis);
FUSEVEC_API Ref argsort(Fields x, Ordering order, const Axis& axis);

}  // namespace fusevec::detail
