#include "graph/view.hpp"

#include <algorithm>

#include "graph/arithmetic.hpp"
#include "graph/draft.hpp"
#include "graph/operands.hpp"

namespace fusevec::graph {
namespace {

struct Stretch {
  Index size, stride;
};
using Stretches = support::ShortVector<Stretch>;

/// Outermost first, and at least one.
Stretches collapsed(const Strided& layout, const Form& form) {
  if (form.length.bound == 0) return {{0, 0}};
  Stretches axes;
  axes.reserve(form.rank());
  for (int k = 0; k < form.rank(); ++k) {
    const Stretch own{form.extents[k], layout.strides[k]};
    if (own.size == 1 && (k != 0 || !form.length.device)) continue;
    if (!axes.empty() && axes.back().stride == static_cast<__int128>(own.stride) * own.size) {
      axes.back() = {axes.back().size * own.size, own.stride};
    } else {
      axes.push_back(own);
    }
  }
  if (axes.empty()) axes.push_back({1, 1});
  return axes;
}

Ref stride_node(Index stride) {
  return stride >= -1 && stride <= 1 ? integer_literal(stride) : make_size(stride);
}

std::uint8_t flags_of(const Stretches& axes, const Strided& layout, const Length& source, const Length& own) {
  const Stretch last = axes.back();
  const bool from_start = layout.offset == 0 && !layout.moving;
  if (axes.size() == 2 && from_start && last.stride == 0 && axes.front().stride == 1 &&
      axes.front().size == source.bound && static_cast<bool>(source.device) == static_cast<bool>(own.device))
    return Spreads;
  const auto keeps_packs = [](const Stretch& axis) { return axis.stride % 4 == 0; };
  const bool packed = last.stride == 1 && last.size % 4 == 0 && layout.offset % 4 == 0 && !layout.moving &&
                      std::all_of(axes.begin(), axes.end() - 1, keeps_packs);
  const bool across = axes.size() > 1 && std::abs(axes.end()[-2].stride) == 1 &&
                      std::min({axes.end()[-2].size, last.size, std::abs(last.stride)}) > tiny_line;
  const bool repeats = own.bound / 4 >= source.bound;
  return (packed && axes.size() > 1 ? Packed : 0) | (across ? Across : 0) | (repeats ? Often : 0);
}

/// The strides of `form`, if each of its axes lies within one of the view's.
std::optional<Extents> strides_within(const operands::View<Ref>& view, const Form& form) {
  Stretches axes{{0, 0}};
  if (const auto stride = host_integer(view.stride)) {
    axes.front().stride = *stride;
  } else {
    return std::nullopt;
  }
  for (std::size_t k = 0; k < view.inner.size(); k += 2)
    axes.push_back({node(view.inner[k]).interval.low, node(view.inner[k + 1]).interval.low});

  Extents strides(form.extents.size());
  for (int k = form.rank() - 1; k >= 0; --k) {
    Stretch& rest = axes.back();
    if (form.extents[k] == 1) continue;
    if (rest.size % form.extents[k] != 0) return std::nullopt;
    strides[k] = rest.stride;
    rest = {rest.size / form.extents[k], rest.stride * form.extents[k]};
    if (rest.size == 1) axes.pop_back();
  }
  return strides;
}

}  // namespace

Ref make_strided(Ref source, const Strided& layout, const Form& form, std::string_view name) {
  Stretches axes = collapsed(layout, form);
  const Length whole = length_of(source);
  if (axes.size() == 1 && axes.front().stride == 1 && !layout.moving) {
    if (layout.offset == 0 && whole.bound == form.length.bound && whole.device == form.length.device)
      return with_shape(std::move(source), form.extents);
    if (node(source).header.kind == Kind::Buffer && !form.length.device)
      return with_shape(make_buffer_slice(source, layout.offset, form.length.bound), form.extents);
  }
  // The total of a lone line spreads over it as those of a batch do.
  if (axes.size() == 1 && axes.front().size > 1 && whole.bound == 1 && !form.length.device)
    axes.insert(axes.begin(), {1, 1});

  Ref offset = layout.offset == 0 ? integer_literal(0) : integer_argument(layout.offset);
  if (layout.moving) offset = std::move(offset) + layout.moving;
  Draft fresh = draft_array(Kind::View, type_of(source), form.length);
  fresh->interval = node(source).interval;
  fresh->header.flags = flags_of(axes, layout, whole, form.length);
  Fields& operands = fresh->operands;
  operands.reserve(2 * axes.size() + 2);
  operands.push_back(std::move(source)), operands.push_back(std::move(offset));
  for (const Stretch& axis : axes) {
    if (&axis != &axes.front()) operands.push_back(make_size(axis.size));
    operands.push_back(stride_node(axis.stride));
  }
  if (axes.size() > 1) {
    const Index line =
        *std::find_if(form.extents.rbegin(), form.extents.rend(), [](Index extent) { return extent != 1; });
    operands.push_back(line == axes.back().size ? operands.end()[-2] : make_size(line));
    fresh->below = ViewWithAxes;
  }
  fresh->shape = shared_shape(form.extents);
  fresh->operation = name;
  return finish(std::move(fresh), name);
}

std::pair<Ref, Strided> layout_of(const Ref& x) {
  const Form form = form_of(x);
  if (node(x).header.kind == Kind::View && !node(x).length.device && form.length.bound != 0) {
    const operands::View<Ref> view{{node(x).operands, 0}};
    if (std::optional<Extents> strides = strides_within(view, form)) {
      const std::optional<Index> offset = host_integer(view.offset);
      return {view.source, {std::move(*strides), offset.value_or(0), offset ? Ref{} : view.offset}};
    }
  }
  return {x, {form.strides()}};
}

}  // namespace fusevec::graph
