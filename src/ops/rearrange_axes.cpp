// Moving and picking elements along an axis.

#include <fmt/format.h>

#include <algorithm>

#include "ops/along_axis.hpp"
#include "ops/elementwise.hpp"
#include "ops/reducer.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// Conforms `x`, and gives the axis, whose extent the host then knows.
int known_axis(Fields& x, const Axis& axis, std::string_view name) {
  const int along = one_axis(axis, conform_shaped(x, name), name);
  if (along == 0) settle(x);
  return along;
}

/// `step(x, form, axis)` for each of the axes in turn.
template <class Step>
Fields along_each(Fields x, const Axis& axis, std::string_view name, Step step) {
  const Form form = conform_shaped(x, name);
  for (const int along : axes_of(axis, form.rank(), form, name)) {
    const Form own = along == 0 ? settle(x) : form_of(x.front());
    x = step(std::move(x), own, along);
  }
  return x;
}

Ref is_within(const Ref& place, Index extent) { return in_range(place, integer_argument(extent)); }

/// Where `place`, which may lie outside a line of `n` elements, takes its element from.
Ref padded_place(const Ref& place, Index n, Index reach, Padding mode) {
  const Ref zero = integer_literal(0), last = integer_argument(n - 1);
  if (mode == Padding::edge || n == 1) return smaller(larger(place, zero), last);
  const Ref period = integer_argument(mode == Padding::wrap ? n : 2 * (n - 1));
  Ref turned = reach < n ? place : place % period;
  turned =
      choose(below(turned, zero), turned + period, choose(below(turned, period), turned, turned - period));
  return mode == Padding::wrap ? turned : smaller(turned, period - turned);
}

Fields checked(Fields x, const Ref& ok, const Ref& index, Index extent) {
  const Ref limit = integer_argument(extent);
  return for_fields(std::move(x), [&](Ref field) {
    return make_check(std::move(field), ok, index, limit, FaultKind::AxisIndex);
  });
}

Fields read_checked(Fields x, const AlongAxis& walk, const Ref& indices, Index extent) {
  const Ref place = convert(indices, Type::I64), ok = index_fits(place, {.bound = extent});
  const bool few = walk.result().length.bound <= length_of(x.front()).bound / 4;
  return walk.finish(checked(walk.read(std::move(x), place, ok, few ? AtMostOnce : 0), ok, place, extent));
}

/// One element of each line, as a reduction. `take_along(log_softmax(x, axis), labels, axis)` then stays in
/// the kernel of its rows.
Fields picked_from_lines(Fields x, const Ref& indices, const Axis& axis) {
  const Reducer reducer(x, {axis, true}, "take_along");
  const Ref place = convert(indices, Type::I64), wanted = equals(reducer.position(), reducer.spread(place));
  const Fields none = joined({bool_literal(false)}, zeros_like(x));
  const auto either = [](const Fields& a, const Fields& b) { return choose(b.front(), b, a); };
  Fields found = reducer.by({none, either, true}, choose(wanted, joined({bool_literal(true)}, x), none));
  for (std::size_t k = 0; k < x.size() && needs_derivative(x); ++k) {
    if (has_derivative(type_of(x[k])))
      found[k + 1] = differentiated_as(found[k + 1], reducer.by(Op::Add, only_where(wanted, widen(x[k]))));
  }
  return reducer.finish(checked(part(found, 1, x.size()), found.front(), place, reducer.count().bound));
}

void require_rank_1(const Ref& each, const Form& form, int axis, std::string_view name) {
  const Form own = form_of(each);
  if (own.rank() != 1 ||
      (!own.length.device && !(axis == 0 && form.length.device) && own.length.bound != form.extents[axis]))
    refuse_shapes(
        name, form, own,
        fmt::format("do not fit; pass an array of rank 1, with an element for each place along axis {}",
                    axis));
}

/// The places along an axis, whose number may depend on data.
Ref places_along(const Form& form, int axis) {
  return make_position(axis == 0 ? form.rows() : Length{.bound = form.extents[axis]});
}

/// The slices at `places`, which are flat and in range.
Fields taken(Fields x, int axis, Ref places, std::string_view name) {
  Fields own{std::move(places)};
  if (axis != 0) settle(own);
  const AlongAxis walk(form_of(x.front()), axis, length_of(own.front()), name);
  return walk.finish(walk.read(std::move(x), walk.spread(own.front()), bool_literal(true), AtMostOnce));
}

}  // namespace

Fields shift(Fields x, Index by, const Fields& fill, const Axis& axis) {
  return along_each(std::move(x), axis, "shift", [&](Fields own, const Form& form, int along) {
    const Index n = form.extents[along];
    const AlongAxis walk(form, along, {.bound = n}, "shift");
    const Ref place = walk.coordinate(-std::clamp(by, -n, n)), inside = is_within(place, n);
    return walk.finish(choose(inside, walk.read(std::move(own), place, inside, AtMostOnce), fill));
  });
}

Fields rotate(Fields x, Index by, const Axis& axis) {
  return along_each(std::move(x), axis, "rotate", [&](Fields own, const Form& form, int along) {
    const Index n = form.extents[along];
    if (n == 0) return own;
    const AlongAxis walk(form, along, {.bound = n}, "rotate");
    const Ref place = walk.coordinate((by % n + n) % n), extent = integer_argument(n);
    return walk.finish(walk.read(std::move(own), choose(below(place, extent), place, place - extent),
                                 bool_literal(true), AtMostOnce));
  });
}

Fields pad(Fields x, Index before, Index after, const Fields& fill, Padding mode, const Axis& axis) {
  return along_each(std::move(x), axis, "pad", [&](Fields own, const Form& form, int along) {
    const Index n = form.extents[along], reach = std::max(before, after);
    if (std::min(before, after) < 0)
      throw ShapeError(fmt::format("pad: the shape {} cannot get {} and {} more elements; pass zero or more",
                                   text_of(form), before, after));
    if (fill.empty() && n == 0 && reach != 0)
      throw ShapeError(fmt::format("pad: axis {} of the shape {} has no element to repeat; pass a fill",
                                   along, text_of(form)));
    if (reach == 0) return own;
    const AlongAxis walk(form, along,
                         {.bound = n + host_length(reach, "pad").bound + std::min(before, after)}, "pad");
    const Ref place = walk.coordinate(-before), inside = is_within(place, n);
    return walk.finish(
        fill.empty()
            ? walk.read(std::move(own), padded_place(place, n, reach, mode), bool_literal(true), AtMostOnce)
            : choose(inside, walk.read(std::move(own), place, inside, AtMostOnce), fill));
  });
}

Fields repeat(Fields x, Index times, const Axis& axis) {
  const int along = one_axis(axis, conform_shaped(x, "repeat"), "repeat");
  const Form form = form_of(x.front());
  const Length extent = multiply_length(length_of(places_along(form, along)), times, "repeat");
  const AlongAxis walk(form, along, extent, "repeat");
  if (form.length.device)
    return taken(std::move(x), along, repeat({places_along(form, along)}, times).front(), "repeat");
  const Index outer = form.product(0, along + 1), inner = form.inner(along);
  const Form copies{{outer, times, inner}, walk.result().length};
  return walk.finish(for_fields(std::move(x), [&](Ref field) {
    return make_strided(std::move(field), {{inner, 0, 1}}, copies, "repeat");
  }));
}

Fields repeat_each(Fields x, Ref counts, const Axis& axis) {
  const Form form = conform_shaped(x, "repeat");
  const int along = one_axis(axis, form, "repeat");
  require_rank_1(counts, form, along, "repeat");
  Fields places = repeat_each({places_along(form, along)}, std::move(counts));
  settle(places);
  return taken(std::move(x), along, std::move(places.front()), "repeat");
}

Fields filter(Fields x, Ref mask, const Axis& axis) {
  const Form form = conform_shaped(x, "filter");
  const int along = one_axis(axis, form, "filter");
  require_rank_1(mask, form, along, "filter");
  if (form.rank() == 1) return filter(std::move(x), std::move(mask));
  const Ref kept = filter({places_along(form, along)}, std::move(mask)).front();
  return for_fields(taken(std::move(x), along, kept, "filter"), as_choice);
}

Fields take(Fields x, Ref indices, const Axis& axis) {
  const int along = known_axis(x, axis, "take");
  const Form form = form_of(x.front());
  if (!is_array(indices)) {
    std::vector<Selector> selectors(along + 1);
    selectors.back() = {Selector::Kind::Value, {}, {}, 1, std::move(indices)};
    return select(std::move(x), selectors);
  }
  Fields own{std::move(indices)};
  const Form places = along == 0 && form.inner(0) != 0 ? form_of(own.front()) : settle(own);
  const AlongAxis walk(form, along, places.length, "take");
  Extents extents = walk.result().extents;
  extents.insert(extents.erase(extents.begin() + along), places.extents.begin(), places.extents.end());
  return with_shape(read_checked(std::move(x), walk, walk.spread(own.front()), form.extents[along]), extents);
}

Fields take_along(Fields x, Ref indices, const Axis& axis) {
  constexpr std::string_view name = "take_along";
  const int along = known_axis(x, axis, name);
  Fields own{indices}, lines = x;
  const Form form = settle(lines), places = settle(own);
  // As `argmax(x, axis, keepdims)` gives for a vector.
  if (form.rank() == 1 && places.rank() == 0) return gather(std::move(x), std::move(indices));
  if (form.rank() != places.rank())
    refuse_shapes(name, form, places, "differ in rank; add an axis to the indices with expand_dims");
  Extents extents = places.extents;
  for (int k = 0; k < form.rank(); ++k) {
    if (k == along || form.extents[k] == 1) continue;
    if (extents[k] != 1 && extents[k] != form.extents[k])
      refuse_shapes(name, form, places, fmt::format("do not broadcast apart from axis {}", along));
    extents[k] = form.extents[k];
  }
  const Form result = host_form(extents, name);
  const Index n = extents[along] = form.extents[along];
  const Form source = host_form(extents, name);
  x = for_fields(std::move(x), [&](Ref field) { return broadcast_into(std::move(field), source, name); });
  const Ref each = broadcast_into(std::move(indices), result, name);

  const bool follows_totals = (node(x.front()).below & LineTotal) != 0 && n <= long_line;
  if (follows_totals && result.extents[along] == 1 && source.inner(along) == 1 && source.rank() > 1)
    return picked_from_lines(std::move(x), each, axis);
  return read_checked(std::move(x), AlongAxis(source, along, {.bound = result.extents[along]}, name), each,
                      n);
}

}  // namespace fusevec::detail
