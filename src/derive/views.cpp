// The derivative of a view: a sum along the axes that repeat, and then the rest put back in its place. That
// is a view or a map wherever it can be, since those fuse, and add in one order.

#include <algorithm>
#include <numeric>

#include "derive/rules.hpp"
#include "graph/operands.hpp"
#include "ops/elementwise.hpp"
#include "ops/shapes.hpp"

namespace fusevec::derive {
namespace {

using detail::Selector;

constexpr std::string_view name = "grad";
// Overlapping windows are placed one offset at a time, up to this many.
constexpr Index most_placements = 64;
constexpr Index small_share = 16;

/// Where the elements of `g`, which has these extents, lie in the source.
struct Placement {
  Extents extents, strides;
  Ref offset;

  void drop(std::ptrdiff_t axis) {
    extents.erase(extents.begin() + axis);
    strides.erase(strides.begin() + axis);
  }
};

Ref zeros_for(const Ref& g, const Length& source) { return make_broadcast(real_like(0, g), source, name); }

Ref placed_along_one_axis(const Ref& g, Index stride, const Ref& offset, const Length& source) {
  const Length length = length_of(g);
  if (stride == 1 && node(offset).header.kind == Kind::Literal && node(offset).bits == 0 &&
      length.bound == source.bound && length.device == source.device)
    return g;
  const Ref position = make_position(source), distance = stride > 0 ? position - offset : offset - position;
  if (std::abs(stride) == 1)
    return make_read(g, distance, in_range(distance, length_value(length)), AtMostOnce);
  const Ref step = integer_argument(std::abs(stride)), reader = distance / step;
  return make_read(g, reader, equals(reader * step, distance) & in_range(reader, length_value(length)),
                   AtMostOnce);
}

Ref scattered(const Ref& g, const Placement& at, const Length& source) {
  const Length length = length_of(g);
  return make_scatter(zeros_for(g, source), linear({at.extents, length}, at.strides) + at.offset, g,
                      make_broadcast(bool_literal(true), length, name), ScatterOp::Add);
}

/// The same elements, with strides that are positive and fall.
void put_in_order(Ref& g, Placement& at, Index& offset) {
  std::vector<Index> order(at.extents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>{}, [&](Index axis) { return std::abs(at.strides[axis]); });
  g = with_shape(std::move(g), at.extents);
  const Mapping same(form_of(g));
  Mapping mapping = same;
  Placement sorted{{}, {}, at.offset};
  for (std::size_t k = 0; k < order.size(); ++k) {
    const Index axis = order[k], last = at.extents[axis] - 1;
    mapping.moves[k] = same.moves[axis];
    if (at.strides[axis] < 0)
      mapping.moves[k].step = -1, mapping.starts[axis] = last, offset += last * at.strides[axis];
    sorted.extents.push_back(at.extents[axis]);
    sorted.strides.push_back(std::abs(at.strides[axis]));
  }
  g = view({std::move(g)}, mapping, "permute").front();
  at = std::move(sorted);
  at.offset = integer_argument(offset);
}

bool overlaps(const Placement& at) {
  std::vector<std::pair<Index, Index>> axes;
  for (std::size_t k = 0; k < at.extents.size(); ++k)
    axes.emplace_back(std::abs(at.strides[k]), at.extents[k]);
  std::ranges::sort(axes);
  Index span = 1;
  for (const auto& [stride, extent] : axes) {
    if (stride < span) return true;
    span += (extent - 1) * stride;
  }
  return false;
}

/// Null unless the elements are a box within some shape of the source.
Ref placed_as_box(const Ref& g, const Placement& at, Index offset, const Length& source) {
  Extents extents;
  std::vector<Selector> box;
  Index outer = source.bound;
  for (std::size_t k = 0; k < at.extents.size(); outer = at.strides[k++]) {
    const Index begin = offset % outer / at.strides[k];
    extents.push_back(outer / at.strides[k]);
    if (outer % at.strides[k] != 0 || begin + at.extents[k] > extents.back()) return {};
    box.push_back({Selector::Kind::Range, begin, begin + at.extents[k]});
  }
  if (length_of(g).bound == source.bound) return g;
  if (outer > 1) extents.push_back(outer), box.push_back({Selector::Kind::Integer, offset % outer});
  if (std::ssize(extents) > Shape::max_rank) return {};
  return detail::overwrite({with_shape(zeros_for(g, source), extents)}, box, {g}, false).front();
}

/// No stride is zero.
Ref placed(Ref g, Placement at, const Length& source, Index placements) {
  // Many small slices, as the steps of a sequence are, then each cost only their own elements.
  if (source.bound > few_bins && length_of(g).bound <= source.bound / small_share && !overlaps(at))
    return scattered(g, at, source);
  if (at.extents.size() <= 1)
    return placed_along_one_axis(g, at.strides.empty() ? 1 : at.strides.front(), at.offset, source);
  std::optional<Index> offset = host_integer(at.offset);
  if (!offset || source.device || length_of(g).device) return scattered(g, at, source);
  put_in_order(g, at, *offset);
  if (!overlaps(at)) {
    const Ref box = placed_as_box(g, at, *offset, source);
    return box ? box : scattered(g, at, source);
  }

  const auto axis = std::ranges::min_element(at.extents) - at.extents.begin();
  const Index count = at.extents[axis], stride = at.strides[axis];
  if (count > placements) return scattered(g, at, source);
  at.drop(axis);
  std::vector<Selector> slice(axis + 1);
  Ref total;
  for (Index k = 0; k < count; ++k) {
    slice.back() = {Selector::Kind::Integer, k};
    at.offset = integer_argument(*offset + k * stride);
    const Ref part = placed(detail::select({g}, slice).front(), at, source, placements / count);
    total = total ? total + part : part;
  }
  return total;
}

}  // namespace

Cotangent through_view(const Node& view, const Cotangent& cotangent) {
  const operands::View<Ref> named{{view.operands, 0}};
  const Length source = length_of(named.source), length = length_of(cotangent.value);
  const auto number = [](const Ref& size) { return static_cast<Index>(node(size).bits); };
  Placement all{{length.bound}, {number(named.stride)}, named.offset};
  for (std::size_t k = 0; k < named.inner.size(); k += 2) {
    all.extents.push_back(number(named.inner[k]));
    all.strides.push_back(number(named.inner[k + 1]));
    all.extents.front() /= all.extents.back();
  }
  Placement rest = all;
  Axis repeated;
  for (Index axis = std::ssize(all.extents) - 1; axis >= 0; --axis) {
    const bool is_one = all.extents[axis] == 1 && (axis != 0 || !length.device);
    if (all.strides[axis] == 0) repeated.numbers.push_back(axis);
    if (all.strides[axis] == 0 || is_one) rest.drop(axis);
  }

  const auto pull = [&](Ref g) {
    if (length.bound == 0) return zeros_for(g, source);
    if (!repeated.numbers.empty()) g = detail::sum(with_shape(std::move(g), all.extents), {repeated, false});
    return placed(std::move(g), rest, source, most_placements);
  };
  const bool covers =
      (view.header.flags & Spreads) != 0 || (!source.device && !length.device && !overlaps(rest) &&
                                             checked_product(rest.extents, name) == source.bound);
  return pulled(cotangent, pull, covers ? Reach::All : Reach::Some);
}

}  // namespace fusevec::derive
