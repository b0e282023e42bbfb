// The builders of loops and boundaries.

#include <bit>

#include "graph/arithmetic.hpp"
#include "graph/draft.hpp"
#include "graph/length.hpp"
#include "graph/trace.hpp"
#include "support/internal_error.hpp"

namespace fusevec::graph {
namespace {

/// A node with several results, over its operands in `groups`. The first group has the results' types.
Draft draft_several(Kind kind, const Trace* trace, std::initializer_list<const Fields*> groups) {
  Draft fresh = draft(kind, Type::Bool);
  for (const Fields* group : groups)
    fresh->operands.insert(fresh->operands.end(), group->begin(), group->end());
  fresh->header.fields = static_cast<std::uint16_t>((*groups.begin())->size());
  if (trace != nullptr) fresh->header.detail = static_cast<std::uint16_t>(trace->depth());
  return fresh;
}

/// The results of `several` from number `first` on, one for each of its fields: arrays if `length` is set.
Fields results(const Ref& several, std::size_t first, const Length* length, std::string_view name) {
  const Node& source = node(several);
  Fields fields;
  for (std::size_t i = 0; i < source.header.fields; ++i) {
    const Node& input = node(source.operands[i]);
    Draft field = length != nullptr ? draft_array(Kind::Field, input.header.type, *length, {several})
                                    : draft(Kind::Field, input.header.type, {several});
    field->header.detail = static_cast<std::uint16_t>(first + i);
    // A merge need not permute if its comparator is inconsistent.
    if (source.header.kind == Kind::RadixSort || source.header.kind == Kind::SortAlong)
      field->interval = input.interval;
    fields.push_back(finish(std::move(field), name));
  }
  return fields;
}

/// `more` are the operands that follow those of every reduction.
Ref make_monoid(Kind kind, const Fields& x, const TracedMonoid& monoid, std::string_view name,
                const Fields& more = {}, std::uint8_t flags = 0) {
  Draft fresh =
      draft_several(kind, &monoid.trace, {&x, &monoid.identity, &monoid.parameters, &monoid.combined, &more});
  fresh->header.flags = flags | (monoid.commutative ? Commutative : 0);
  fresh->operation = name;
  return finish(std::move(fresh), name, &monoid.trace);
}

Fields operands_of(Lines lines) {
  return {make_size(lines.length), lines.inner == 1 ? make_literal(Type::I64, 1) : make_size(lines.inner)};
}

Fields finish_ordering(Draft fresh, const Trace* trace, const Length& length, std::string_view name) {
  return results(finish(std::move(fresh), name, trace), 0, &length, name);
}

}  // namespace

Fields make_loop(const Trace& trace, Fields init, Fields state, Ref condition, Fields next,
                 std::string_view name, std::uint8_t flags) {
  const Fields test{std::move(condition)};
  Draft fresh = draft_several(Kind::Loop, &trace, {&init, &state, &test, &next});
  fresh->header.flags = flags;
  fresh->operation = name;
  return results(finish(std::move(fresh), "loop", &trace), 0, nullptr, "loop");
}

Fields make_reduce(Fields x, TracedMonoid monoid, std::string_view name) {
  return results(make_monoid(Kind::Reduce, x, monoid, name), 0, nullptr, name);
}

ScanResults make_scan(Fields x, TracedMonoid monoid, std::string_view name) {
  const Ref scan = make_monoid(Kind::Scan, x, monoid, name);
  const Length& length = node(x.front()).length;
  return {results(scan, 0, &length, name), results(scan, x.size(), &length, name),
          results(scan, 2 * x.size(), nullptr, name)};
}

Fields make_reduce_segments(Fields x, TracedMonoid monoid, Ref offsets, const Length& count,
                            std::string_view name) {
  return results(make_monoid(Kind::ReduceSegments, x, monoid, name, {std::move(offsets)}), 0, &count, name);
}

Fields make_reduce_along(Fields x, TracedMonoid monoid, Lines lines, const Length& count,
                         std::string_view name) {
  return results(make_monoid(Kind::ReduceAlong, x, monoid, name, operands_of(lines)), 0, &count, name);
}

Fields make_scan_along(Fields x, TracedMonoid monoid, Lines lines, bool exclusive, std::string_view name) {
  const Ref scan =
      make_monoid(Kind::ScanAlong, x, monoid, name, operands_of(lines), exclusive ? Exclusive : 0);
  return results(scan, 0, &node(x.front()).length, name);
}

Fields make_sort_along(const Trace& trace, Fields x, Fields parameters, Ref less, Index length,
                       std::string_view name) {
  const Fields test{std::move(less)}, lines = operands_of({length, 1});
  Draft fresh = draft_several(Kind::SortAlong, &trace, {&x, &parameters, &test, &lines});
  fresh->operation = name;
  return finish_ordering(std::move(fresh), &trace, node(x.front()).length, name);
}

Ref make_count(Ref mask) {
  const Length length = length_of(mask);
  Draft fresh = draft(Kind::Count, Type::I64, fields_of(std::move(mask)));
  fresh->length = {.bound = length.bound, .inherited = length.inherited};
  fresh->interval = {0, length.bound};
  return finish(std::move(fresh), "count");
}

Ref make_compact(Ref x, Ref mask, Ref rank, const Length& length) {
  const Node& source = node(x);
  Draft fresh =
      draft_array(Kind::Compact, source.header.type, length, fields_of(std::move(x), std::move(mask)));
  if (rank) fresh->operands.push_back(std::move(rank));
  fresh->interval = source.interval;
  return finish(std::move(fresh), "filter");
}

Ref make_scatter(Ref base, Ref index, Ref value, Ref mask, ScatterOp op, std::uint8_t flags) {
  Draft fresh = draft_array(Kind::Scatter, type_of(base), node(base).length);
  fresh->operands = fields_of(std::move(base), std::move(index), std::move(value), std::move(mask));
  fresh->header.detail = static_cast<std::uint16_t>(op);
  fresh->header.flags = flags;
  if (op != ScatterOp::Assign && fresh->length.bound <= few_bins) fresh->header.flags |= FewBins;
  if (node(fresh->operands[1]).length.bound <= fresh->length.bound / 4) fresh->header.flags |= FewWrites;
  return finish(std::move(fresh), "scatter");
}

Ref make_insert(const Trace& trace, const Length& cells, Ref index, Ref value, Ref mask, Ref own, Ref other,
                Ref same_key) {
  constexpr std::string_view name = "insert";
  support::require(node(same_key).header.kind != Kind::Literal || cells.bound < Index{1} << 31,
                   "a table of {} cells compares no keys", cells.bound);
  Draft fresh = draft_array(Kind::Scatter, type_of(value), cells);
  fresh->operands = {make_broadcast(zero_literal(type_of(value)), cells, name),
                     std::move(index),
                     std::move(value),
                     std::move(mask),
                     length_value(cells) - integer_literal(1),
                     std::move(own),
                     std::move(other),
                     std::move(same_key)};
  fresh->header.detail = static_cast<std::uint16_t>(ScatterOp::Insert);
  fresh->operation = name;
  return finish(std::move(fresh), name, &trace);
}

Fields make_radix_sort(Fields x, std::uint8_t flags) {
  const Length& length = node(x.front()).length;
  Draft fresh = draft_several(Kind::RadixSort, nullptr, {&x});
  fresh->header.flags = flags | (length.bound <= most_u32_positions ? FewRows : 0);
  return finish_ordering(std::move(fresh), nullptr, length, "sort");
}

Fields make_merge_sort(const Trace& trace, Fields x, Fields parameters, Ref less) {
  const Fields test{std::move(less)};
  return finish_ordering(draft_several(Kind::MergeSort, &trace, {&x, &parameters, &test}), &trace,
                         node(x.front()).length, "sort");
}

Fields make_merge(const Trace& trace, Fields x, Fields y, Fields parameters, Ref less, const Length& length) {
  const Fields test{std::move(less)};
  return finish_ordering(draft_several(Kind::Merge, &trace, {&x, &y, &parameters, &test}), &trace, length,
                         "merge");
}

Ref make_matmul(Ref left, Ref right, const ProductLayout& layout) {
  const Type type = is_half(type_of(left)) ? Type::F32 : type_of(left);
  Draft fresh = draft(Kind::Matmul, Type::Bool, fields_of(std::move(left), std::move(right)));
  fresh->header.fields = 1;
  for (const Index number : std::bit_cast<ProductLayout::Numbers>(layout))
    fresh->operands.push_back(make_argument(Type::I64, number));
  const Length length{.bound = layout.groups * layout.batch * layout.rows * layout.columns};
  return finish(draft_array(Kind::Field, type, length, {finish(std::move(fresh), "matmul")}), "matmul");
}

}  // namespace fusevec::graph
