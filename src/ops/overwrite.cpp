// Replacing a selection. A scatter costs only the elements written. A map that chooses at each position costs
// the whole array, but needs no copy first, and takes one kernel where the values read the array itself.

#include <algorithm>
#include <unordered_set>

#include "ops/selection.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// Whether two nodes, each a Buffer or a view of one, have the same elements.
bool are_same_place(const Node& a, const Node& b) {
  if (a.header != b.header || a.length.bound != b.length.bound) return false;
  if (a.header.kind != Kind::View) return a.storage == b.storage && a.bits == b.bits;
  return std::ranges::equal(a.operands, b.operands, [](const Ref& x, const Ref& y) {
    return node(x).header.kind == Kind::Buffer || is_host_number(x) ? are_same_place(node(x), node(y))
                                                                    : x == y;
  });
}

/// Whether `values` read the stored array `base` anywhere but at the place that they replace.
bool read_elsewhere(const Fields& values, const Fields& base, const Fields& replaced) {
  std::unordered_set<const Node*> seen;
  std::vector<const Node*> pending;
  for (const Ref& field : values) pending.push_back(&node(field));
  while (!pending.empty()) {
    const Node& own = *pending.back();
    pending.pop_back();
    const auto is_replaced = [&](const Ref& field) { return are_same_place(own, node(field)); };
    if (!seen.insert(&own).second || has(own.header.kind, Boundary) ||
        std::ranges::any_of(replaced, is_replaced))
      continue;
    if (own.storage &&
        std::ranges::any_of(base, [&](const Ref& field) { return node(field).storage == own.storage; }))
      return true;
    for (const Ref& operand : own.operands) pending.push_back(&node(operand));
  }
  return false;
}

/// Whether the selection is a box, and so much of the array that a map over all of it is worth its cost.
bool suits_a_map(const Picked& picked, const Form& selection) {
  constexpr Index few_elements = 4096;
  const auto is_dense = [](const Mapping::Move& move) { return std::abs(move.step) <= 1; };
  const Index all = picked.source.length.bound;
  return is_host_number(picked.valid) && std::ranges::all_of(picked.mapping.moves, is_dense) &&
         selection.length.bound > 1 && (all <= few_elements || selection.length.bound >= all / 4);
}

/// An array that `linear` has made for a mapping. Its offset follows from its strides.
struct Coordinate {
  const Extents& strides;
  const Ref& values;
};

/// Whether each element of `form` is selected. One comparison is left for each element, which vectorises.
Ref is_selected(const Form& form, const Mapping& mapping, std::array<Coordinate, 2> at_hand) {
  support::ShortVector<Mapping::Move> moves(form.rank(), {1, 0, 1});
  for (const Mapping::Move& move : mapping.moves) {
    if (move.step != 0) moves[move.along] = move;
  }
  Ref inside = bool_literal(true);
  for (int k = 0; k < form.rank(); ++k) {
    if (moves[k].extent == form.extents[k]) continue;
    Extents strides(form.rank());
    strides[k] = moves[k].step;
    const Type type = form.extents[k] < Index{1} << 31 ? Type::U32 : Type::U64;
    const auto* known =
        std::ranges::find_if(at_hand, [&](Coordinate each) { return each.strides == strides; });
    Ref local =
        known != at_hand.end() ? known->values : linear(form, strides, -moves[k].step * mapping.starts[k]);
    inside = below(convert(std::move(local), type),
                   choose(inside, integer_argument(moves[k].extent, type), zero_literal(type)));
  }
  return inside;
}

Fields chosen(const Fields& base, const Picked& picked, const Form& selection, Fields values) {
  const Form& form = picked.source;
  const Mapping& mapping = picked.mapping;
  const Index width = *std::find_if(selection.extents.rbegin(), selection.extents.rend(),
                                    [](Index extent) { return extent != 1; });
  Strided lines{Extents(form.rank())}, columns = lines;
  for (int k = 0; k < selection.rank(); ++k) {
    const Mapping::Move& move = mapping.moves[k];
    if (move.extent == 1) continue;
    const Index weight = selection.inner(k);
    Strided& part = weight == 1 ? columns : lines;
    part.strides[move.along] = move.step * (weight == 1 ? 1 : weight / width);
    part.offset -= part.strides[move.along] * mapping.starts[move.along];
  }
  const Ref line = linear(form, lines.strides, lines.offset),
            column = linear(form, columns.strides, columns.offset);
  const Ref size = make_size(width), index = line * size + column;
  const Ref inside = is_selected(form, mapping, {{{lines.strides, line}, {columns.strides, column}}});
  for (Ref& value : values) {
    if (is_array(value)) value = make_read(std::move(value), index, inside, AtMostOnce, {line, size, column});
  }
  return with_shape(choose(inside, std::move(values), base), form.extents);
}

Fields scattered(Fields base, const Picked& picked, const Form& selection, Fields values) {
  const Strided places = picked.mapping.over({picked.source.strides()});
  Ref index = linear(selection, places.strides, places.offset);
  if (places.moving) index = std::move(index) + places.moving;
  const Ref mask = make_broadcast(picked.valid, selection.length, "write");
  values = broadcast(std::move(values), selection.length, "write");
  for (std::size_t k = 0; k < base.size(); ++k)
    base[k] = make_scatter(std::move(base[k]), index, values[k], mask, ScatterOp::Assign);
  return with_shape(std::move(base), picked.source.extents);
}

}  // namespace

Fields overwrite(Fields base, std::span<const Selector> selectors, Fields values, bool in_place) {
  const std::string_view name = in_place ? "write" : "update";
  settle(base);
  const Picked picked = pick(base, selectors, name);
  const Form selection = host_form(picked.mapping.extents(), name);
  for (Ref& value : values) {
    if (!is_array(value)) continue;
    auto [extents, length] = form_of(value);
    while (!length.device && std::ssize(extents) > selection.rank() && extents.front() == 1)
      extents.erase(extents.begin());
    value = broadcast_into(with_shape(std::move(value), extents), selection, name);
  }
  if (selection.length.bound == 0) return base;
  const bool maps = suits_a_map(picked, selection) &&
                    (!in_place || read_elsewhere(values, base, view(base, picked.mapping, name)));
  return maps ? chosen(base, picked, selection, std::move(values))
              : scattered(std::move(base), picked, selection, std::move(values));
}

}  // namespace fusevec::detail
