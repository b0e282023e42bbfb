#include "graph/trace.hpp"
#include "ops/derivatives.hpp"
#include "ops/key_codes.hpp"
#include "ops/order.hpp"
#include "ops/radix_sort.hpp"
#include "ops/ranks.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// The Parameters of a comparator over `fields`, and its verdict on the first `keys` of each side.
std::pair<Fields, Ref> trace_order(const Trace& trace, const Order& order, const Fields& fields,
                                   std::size_t keys) {
  const Fields left = trace.parameters(fields);
  const Fields right = trace.parameters(fields);
  return {joined(left, right), order.before(part(left, 0, keys), part(right, 0, keys))};
}

std::pair<Fields, Fields> merge_sort(const Fields& keys, const Fields& values, const Length& length,
                                     const Order& order) {
  const bool rides = values.empty() ||
                     (values.size() == 1 && !is_positions(values) && size_of(type_of(values.front())) <= 8);
  const Fields fields = joined(keys, rides ? values : Fields{narrow_positions(length)});
  const Trace trace;
  const auto [parameters, less] = trace_order(trace, order, fields, keys.size());
  const Fields sorted = make_merge_sort(trace, fields, parameters, less);
  if (rides) return {part(sorted, 0, keys.size()), part(sorted, keys.size(), values.size())};
  // An inconsistent comparator need not leave a permutation.
  const Ref source = convert(sorted.back(), Type::I64);
  return {part(sorted, 0, keys.size()), guarded_read(values, source, length, 0)};
}

/// For `grad`, a sort or a merge orders positions and then gathers, since a gather has a derivative.
std::pair<Fields, Fields> gathered(Fields keys, Fields values, const Ref& places) {
  const Ref source = convert(places, Type::I64), inside = in_range(source, length(keys.front()));
  return {read(std::move(keys), source, inside), read(std::move(values), source, inside)};
}

std::pair<Fields, Fields> sort_pairs(Fields keys, Fields values, const Ordering& ordering,
                                     std::string_view name) {
  const Length length = conform(keys, values, name);
  if (needs_derivative(joined(keys, values))) {
    const Fields places =
        sort_pairs(for_fields(keys, without_derivative), {make_position(length)}, ordering, name).second;
    return gathered(std::move(keys), std::move(values), places.front());
  }
  const Order order(ordering, keys, name);
  const std::optional<FieldOrder> by_fields = order.by_fields(keys);
  std::optional<RadixSorted> sorted = by_fields ? radix_sort(keys, *by_fields, values, length) : std::nullopt;
  if (!by_fields || !sorted) return merge_sort(keys, values, length, order);
  if (length.bound >= least_to_select) {
    const Fields ordered_by = keys_in(*by_fields, keys);
    const auto note = [&](Fields& results, const Fields& unsorted) {
      for (std::size_t k = 0; k < results.size(); ++k)
        results[k] = make_sorted(std::move(results[k]), unsorted[k], sorted->radix_key, ordered_by);
    };
    note(sorted->records, keys);
    note(sorted->values, values);
  }
  return {std::move(sorted->records), std::move(sorted->values)};
}

std::pair<Fields, Fields> merge_pairs(Fields keys1, Fields keys2, Fields values1, Fields values2,
                                      const Ordering& ordering, std::string_view name) {
  const Length first_length = conform(keys1, values1, name);
  const Length length = add_lengths(first_length, conform(keys2, values2, name), name);
  if (needs_derivative(joined(joined(keys1, keys2), joined(values1, values2)))) {
    const Ref later = make_position(length_of(keys2.front())) + length_value(first_length);
    const Fields places =
        merge_pairs(for_fields(keys1, without_derivative), for_fields(keys2, without_derivative),
                    {make_position(first_length)}, {later}, ordering, name)
            .second;
    return gathered(concat({keys1, keys2}), values1.empty() ? values1 : concat({values1, values2}),
                    places.front());
  }
  const Order order(ordering, keys1, name);
  const Fields first = joined(keys1, values1);
  const Trace trace;
  const auto [parameters, less] = trace_order(trace, order, first, keys1.size());
  const Fields merged = make_merge(trace, first, joined(keys2, values2), parameters, less, length);
  return {part(merged, 0, keys1.size()), part(merged, keys1.size(), values1.size())};
}

}  // namespace

Fields sort(Fields x, Ordering order) { return sort_pairs(std::move(x), {}, order, "sort").first; }

std::pair<Fields, Fields> sort_by_key(Fields keys, Fields values, Ordering order) {
  return sort_pairs(std::move(keys), std::move(values), order, "sort_by_key");
}

Ref argsort(Fields x, Ordering order) {
  const Length length = conform(x, "argsort");
  return sort_pairs(std::move(x), {make_position(length)}, order, "argsort").second.front();
}

Fields merge(Fields x, Fields y, Ordering order) {
  return merge_pairs(std::move(x), std::move(y), {}, {}, order, "merge").first;
}

std::pair<Fields, Fields> merge_by_key(Fields keys1, Fields keys2, Fields values1, Fields values2,
                                       Ordering order) {
  return merge_pairs(std::move(keys1), std::move(keys2), std::move(values1), std::move(values2), order,
                     "merge_by_key");
}

}  // namespace fusevec::detail
