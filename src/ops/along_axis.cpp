#include "ops/along_axis.hpp"

namespace fusevec::ops {

AlongAxis::AlongAxis(const Form& source, int axis, const Length& extent, std::string_view name)
    : source_extent_(source.extents[axis]) {
  Extents extents = source.extents;
  extents[axis] = extent.bound;
  result_ = axis == 0 ? with_rows(extent, std::move(extents), name)
                      : with_rows_of(source, std::move(extents), name);
  merged_ = {{result_.extents[axis], result_.inner(axis)}, result_.length};
  if (axis != 0) merged_.extents.insert(merged_.extents.begin(), result_.product(0, axis));
}

Extents AlongAxis::strides(Index outer, Index own, Index inner) const {
  return merged_.rank() == 2 ? Extents{own, inner} : Extents{outer, own, inner};
}

Ref AlongAxis::coordinate(Index offset) const { return linear(merged_, strides(0, 1, 0), offset); }

Ref AlongAxis::spread(Ref each) const {
  return make_strided(std::move(each), {strides(0, 1, 0)}, merged_, "broadcast");
}

Fields AlongAxis::read(Fields source, const Ref& place, const Ref& when, std::uint8_t flags) const {
  const Index inner = merged_.extents.back();
  const bool has_outer = merged_.rank() == 3;
  if (inner == 1 && !has_outer) return ops::read(std::move(source), place, when, flags);
  Ref line = place, column = place;
  if (inner == 1) {
    line = linear(merged_, strides(1, 0, 0));
  } else {
    if (has_outer) line = linear(merged_, strides(source_extent_, 0, 0)) + place;
    column = linear(merged_, strides(0, 0, 1));
  }
  const Ref size = make_size(inner == 1 ? source_extent_ : inner), index = line * size + column;
  return for_fields(std::move(source), [&](Ref field) {
    return make_read(std::move(field), index, when, flags, {line, size, column});
  });
}

}  // namespace fusevec::ops
