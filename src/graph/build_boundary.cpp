// The builders of loops and boundaries.

#include "graph/build.hpp"
#include "graph/draft.hpp"
#include "graph/interval.hpp"
#include "graph/trace.hpp"

namespace fusevec::graph {
namespace {

/// A node with several results, over its operands in `groups`. The first group has the results' types.
Draft draft_several(Kind kind, const Trace* trace, std::initializer_list<const Fields*> groups) {
  Draft fresh = draft(kind, Type::Bool);
  for (const Fields* group : groups)
    fresh->operands.insert(fresh->operands.end(), group->begin(), group->end());
  fresh->shape.fields = static_cast<std::uint16_t>((*groups.begin())->size());
  if (trace != nullptr) fresh->shape.detail = static_cast<std::uint16_t>(trace->depth());
  return fresh;
}

/// The results of `several` from number `first` on, one for each of its fields: arrays if `length` is set.
Fields results(const Ref& several, std::size_t first, const Length* length, std::string_view name) {
  const Node& source = node(several);
  Fields fields;
  for (std::size_t i = 0; i < source.shape.fields; ++i) {
    const Node& input = node(source.operands[i]);
    Draft field = length != nullptr ? draft_array(Kind::Field, input.shape.type, *length, {several})
                                    : draft(Kind::Field, input.shape.type, {several});
    field->shape.detail = static_cast<std::uint16_t>(first + i);
    // Only a radix sort is certain to permute: a comparator may be inconsistent.
    if (source.shape.kind == Kind::RadixSort) field->interval = input.interval;
    fields.push_back(finish(std::move(field), name));
  }
  return fields;
}

Ref make_monoid(Kind kind, const Fields& x, const TracedMonoid& monoid, std::string_view name,
                Ref offsets = {}) {
  Draft fresh =
      draft_several(kind, &monoid.trace, {&x, &monoid.identity, &monoid.parameters, &monoid.combined});
  fresh->shape.flags = monoid.commutative ? Commutative : 0;
  if (offsets) fresh->operands.push_back(std::move(offsets));
  return finish(std::move(fresh), name, &monoid.trace);
}

Fields finish_ordering(Draft fresh, const Trace* trace, const Length& length, std::string_view name) {
  return results(finish(std::move(fresh), name, trace), 0, &length, name);
}

}  // namespace

Fields make_loop(const Trace& trace, Fields init, Fields state, Ref condition, Fields next) {
  const Fields test{std::move(condition)};
  Draft fresh = draft_several(Kind::Loop, &trace, {&init, &state, &test, &next});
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
  return results(make_monoid(Kind::ReduceSegments, x, monoid, name, std::move(offsets)), 0, &count, name);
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
      draft_array(Kind::Compact, source.shape.type, length, fields_of(std::move(x), std::move(mask)));
  if (rank) fresh->operands.push_back(std::move(rank));
  fresh->interval = source.interval;
  return finish(std::move(fresh), "filter");
}

Ref make_scatter(Ref base, Ref index, Ref value, Ref mask, ScatterOp op) {
  Draft fresh = draft_array(Kind::Scatter, type_of(base), node(base).length);
  fresh->operands = fields_of(std::move(base), std::move(index), std::move(value), std::move(mask));
  fresh->shape.detail = static_cast<std::uint16_t>(op);
  return finish(std::move(fresh), "scatter");
}

Fields make_radix_sort(Fields x) {
  return finish_ordering(draft_several(Kind::RadixSort, nullptr, {&x}), nullptr, node(x.front()).length,
                         "sort");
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

}  // namespace fusevec::graph
