// Operations on runs of adjacent equal keys.

#include "ops/runs.hpp"

#include "fusevec/detail/keys.hpp"
#include "ops/operator.hpp"

namespace fusevec {
namespace ops {
namespace {

Ref unequal(const Fields& earlier, const Fields& later, Callable equal, std::string_view name) {
  return negation(equal ? call_at_each(equal, earlier, later, name).front()
                        : detail::compare(Op::Equal, earlier, later));
}

// One scan counts the runs and totals them, and its count tells each run where to go.
std::pair<Fields, Fields> reduce_runs(const Fields& keys, const Fields& values, const Length& length,
                                      const Operator& op, Callable equal) {
  const Ref heads = run_heads(keys, length, equal, op.name());
  const Ref tails = run_tails(keys, length, equal, op.name());
  const ScanResults scan = scan_runs(op, convert(heads, counter_type(length)), values, length);
  const Ref rank = convert(scan.inclusive.front(), Type::I64) - integer_literal(1);
  const Length runs = bounded_length(convert(scan.totals.front(), Type::I64), length.bound, length.inherited);
  const auto keep = [&](Fields x, const Ref& mask) {
    return for_fields(std::move(x),
                      [&](Ref field) { return make_compact(std::move(field), mask, rank, runs); });
  };
  return {keep(keys, heads), keep(op.elements_of(run_state(scan.inclusive)), tails)};
}

}  // namespace

Ref run_heads(const Fields& keys, const Length& length, Callable equal, std::string_view name) {
  return or_else(is_first(length), unequal(neighbours(keys, false), keys, equal, name));
}

Ref run_tails(const Fields& keys, const Length& length, Callable equal, std::string_view name) {
  return or_else(is_last(length), unequal(keys, neighbours(keys, true), equal, name));
}

}  // namespace ops

namespace detail {

using namespace ops;

Fields unique(Fields x, Callable equal) {
  const Length length = conform(x, "unique");
  return filter(x, run_heads(x, length, equal, "unique"));
}

std::pair<Fields, Fields> unique_by_key(Fields keys, Fields values, Callable equal) {
  const Length length = conform(keys, values, "unique_by_key");
  const Ref heads = run_heads(keys, length, equal, "unique_by_key");
  const Length kept = checked_length(count(heads), "unique_by_key");
  const auto keep = [&](Ref field) { return make_compact(std::move(field), heads, {}, kept); };
  return {for_fields(std::move(keys), keep), for_fields(std::move(values), keep)};
}

std::pair<Fields, Fields> reduce_by_key(Fields keys, Fields values, Callable op, Callable equal) {
  const Length length = conform(keys, values, "reduce_by_key");
  return reduce_runs(keys, values, length, Operator(op, values, "reduce_by_key"), equal);
}

std::pair<Fields, Ref> run_lengths(Fields x, Callable equal) {
  const Length length = conform(x, "run_lengths");
  const Type counter = counter_type(length);
  const auto [values, counts] =
      reduce_runs(x, {integer_literal(1, counter)}, length, Operator(Op::Add, counter, "run_lengths"), equal);
  return {values, convert(counts.front(), Type::I64)};
}

Ref run_offsets(Fields keys, Callable equal) {
  const Length length = conform(keys, "run_offsets");
  // One more position stands for the end.
  const Ref n = length_value(length),
            position = make_position(add_lengths(length, {.bound = 1}, "run_offsets"));
  const Ref inside = below(position, n);
  return nonzero(negation(inside) |
                 make_read(run_heads(keys, length, equal, "run_offsets"), position, inside, AtMostOnce));
}

}  // namespace detail
}  // namespace fusevec
