#include <fmt/core.h>

#include "fusevec/detail/keys.hpp"
#include "graph/derivative.hpp"
#include "ops/key_codes.hpp"
#include "ops/order.hpp"
#include "ops/ranks.hpp"
#include "ops/shapes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

constexpr std::string_view name = "top_k";

void check_count(Index k) {
  if (k < 0) throw ShapeError(fmt::format("top_k: k is {}; pass zero or more", k));
}

Fields columns(Fields x, Index begin, Index end) {
  const std::array<Selector, 2> selectors{Selector{}, Selector{.begin = begin, .end = end}};
  return select(std::move(x), selectors);
}

Ref first_by_sorting(const Fields& rows, Index k, const Ordering& ordering) {
  return columns({argsort(rows, ordering, axis(1))}, 0, k).front();
}

/// As ops::first_positions, for each row of a matrix of words.
Ref first_by_blocks(const Fields& words, Index k, Index block) {
  const Extents extents = form_of(words.front()).extents;
  const Index rows = extents[0], width = extents[1], whole = width / block * block;
  const Fields blocks = shaped(columns(words, 0, whole), {rows, width / block, block}, name);
  const Ref firsts = first_by_sorting(extreme(Op::Minimum, blocks, {axis(2), false}), k, {});
  const Ref chosen = sort({firsts}, {}, axis(1)).front();

  const Form form = host_form({rows, k * block + width - whole}, name);
  const Ref column = with_shape(coordinate(form, 1), {form.length.bound}),
            row = with_shape(coordinate(form, 0), {form.length.bound});
  const Ref size = integer_literal(block), in_blocks = below(column, integer_argument(k * block));
  const Ref start = make_read(chosen, row * integer_argument(k) + column / size, in_blocks) * size;
  const Ref place = choose(in_blocks, start + column % size, column + integer_argument(whole - k * block));
  const Fields candidates =
      read(words, row * integer_argument(width) + place, bool_literal(true), AtMostOnce);
  return take_along({with_shape(place, form.extents)},
                    first_by_sorting(with_shape(candidates, form.extents), k, {}), axis(1))
      .front();
}

Ref first_of_rows(const Fields& rows, Index k, const Ordering& ordering) {
  const Extents extents = form_of(rows.front()).extents;
  if (extents[0] == 1) return first_positions(flatten(rows), k, ordering, name);
  // A row that is too long to sort where a kernel holds it gains from smaller blocks than a whole array does.
  const Index block = extents[1] <= short_line || k == 0 ? 0 : block_size(extents[1] * 32, k * 32);
  const std::optional<FieldOrder> by_fields = Order(ordering, rows, name).by_fields(rows);
  if (block == 0 || !by_fields) return first_by_sorting(rows, k, ordering);
  return first_by_blocks(PackedKeys(keys_in(*by_fields, rows)).words(), k, block);
}

}  // namespace

Fields descending(Fields x) { return for_fields(std::move(x), flipped); }

std::pair<Fields, Fields> top_k(Fields x, Index k, Ordering order) {
  check_count(k);
  const Length length = conform(x, name);
  const Ref positions = first_positions(x, k, order, name);
  // An inconsistent comparator may give any position.
  return {guarded_read(std::move(x), positions, length), {positions}};
}

std::pair<Fields, Fields> top_k(Fields x, Index k, Ordering order, const Axis& axis) {
  check_count(k);
  const Form given = conform_shaped(x, name);
  const int along = one_axis(axis, given, name);
  if (given.rank() == 1) return top_k(std::move(x), k, order);
  Extents extents = settle(x).extents;
  const std::vector<Index> swapped = swapped_with_last(along, given.rank());
  std::swap(extents[along], extents.back());

  const Index width = extents.back(), rows = host_form(extents, name).product(0, given.rank() - 1);
  const Fields matrix = shaped(permute(for_fields(x, without_derivative), swapped), {rows, width}, name);
  extents.back() = std::min(k, width);
  const Ref positions =
      permute({with_shape(first_of_rows(matrix, extents.back(), order), extents)}, swapped).front();
  return {take_along(std::move(x), positions, axis), {positions}};
}

}  // namespace fusevec::detail
