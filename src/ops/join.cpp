// A join finds the first match of each left row in a table of the right side. The other matches are listed
// apart, so that unique keys cost no sort.

#include "fusevec/detail/keys.hpp"
#include "fusevec/detail/runtime.hpp"
#include "ops/expansion.hpp"
#include "ops/key_codes.hpp"
#include "ops/key_table.hpp"
#include "ops/runs.hpp"
#include "ops/writes.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

/// The rows that repeat the key of an earlier one, by key and then in order.
struct Repeats {
  Repeats(const KeyTable& table, std::string_view name) {
    const Length length = length_of(table.keys().front());
    const Type counter = counter_type(length);
    const Ref first = convert(table.first_rows(table.keys_for(KeyTable::Pass::Find)), counter),
              row = convert(make_position(length), counter);
    const Fields kept = filter({first, row}, differs(first, row));
    const auto [firsts, sorted] = sort_by_key({kept[0]}, {kept[1]}, {});
    const Length count = length_of(sorted.front());
    rows = sorted.front();
    any = below(integer_literal(0), length_value(count));

    const Ref index = convert(firsts.front(), Type::I64), position = convert(make_position(count), counter);
    const Writes writes{count, only_if_any(length), index, at_most(integer_literal(0), index)};
    begins = writes.only_where(run_heads(firsts, count, {}, name)).into_zeros(position, ScatterOp::Assign);
    ends = writes.only_where(run_tails(firsts, count, {}, name))
               .into_zeros(position + integer_literal(1, counter), ScatterOp::Assign);
  }

  Length only_if_any(const Length& length) const {
    return bounded_length(choose(any, length_value(length), integer_literal(0)), length.bound, true);
  }

  Ref any, rows;
  Ref begins, ends;  ///< In `rows`, for each first row of a key. Empty unless there are any.
};

}  // namespace

struct JoinTable {
  KeyTable table;
  std::optional<Repeats> repeats;
};

namespace {

/// A table for keys of the types of `left`. Its own serves where those hold its keys exactly.
SharedJoin suited_to(const SharedJoin& right, const Fields& left, std::string_view name) {
  Fields keys = right->table.keys();
  check_places(keys.front(), left.front(), name);
  bool serves = true;
  for (std::size_t k = 0; k < keys.size(); ++k) {
    serves &= is_float(type_of(keys[k])) == is_float(type_of(left[k]));
    keys[k] = cast(std::move(keys[k]), type_of(left[k]));
  }
  return serves ? right : lazy_join_table(std::move(keys), name);
}

Ref first_matches(const KeyTable& table, const Fields& left) {
  Fields narrowed;
  Ref fits;
  for (std::size_t k = 0; k < left.size(); ++k) {
    narrowed.push_back(cast(left[k], type_of(table.keys()[k])));
    if (type_of(narrowed[k]) == type_of(left[k])) continue;
    const Ref kept = equals(code_of(cast(narrowed[k], type_of(left[k]))), code_of(left[k]));
    fits = fits ? fits & kept : kept;
  }
  const Ref rows = table.first_rows(narrowed);
  return fits ? choose(fits, rows, integer_literal(-1)) : rows;
}

/// `firsts` is the first match of each of `lefts`, or -1.
std::pair<Fields, Fields> all_matches(const JoinTable& right, const Ref& lefts, const Ref& firsts,
                                      std::string_view name) {
  const Repeats repeats = right.repeats ? *right.repeats : Repeats(right.table, name);
  const Ref zero = integer_literal(0), one = integer_literal(1), always = bool_literal(true);
  const auto at = [&](const Ref& array, const Ref& index, const Ref& when) {
    return convert(make_read(array, index, when), Type::I64);
  };

  const Length length = length_of(firsts);
  const Ref first = convert(make_view(firsts, zero, one, repeats.only_if_any(length)), Type::I64),
            found = at_most(zero, first);
  const Expansion expansion(one + at(repeats.ends, first, found) - at(repeats.begins, first, found), name);
  const Ref pair =
      make_position(checked_length(choose(repeats.any, expansion.total, length_value(length)), name));
  const Ref source = choose(repeats.any, expansion.sources(pair), pair);
  const Ref own_first = at(firsts, source, always), turn = pair - at(expansion.starts, source, repeats.any);
  const Ref is_repeat = repeats.any & below(zero, turn);
  const Ref repeat = at(repeats.rows, at(repeats.begins, own_first, is_repeat) + turn - one, is_repeat);
  return {{at(lefts, source, always)}, {choose(is_repeat, repeat, own_first)}};
}

std::pair<Fields, Fields> join(const SharedJoin& given, Fields left, bool keeps_unmatched,
                               std::string_view name) {
  const Length length = conform(left, name);
  const SharedJoin right = suited_to(given, left, name);
  const Ref firsts =
      convert(first_matches(right->table, left), counter_type(length_of(right->table.keys().front())));
  Fields rows{convert(make_position(length), counter_type(length)), firsts};
  if (!keeps_unmatched) rows = filter(rows, at_most(zero_literal(type_of(firsts)), firsts));
  return all_matches(*right, rows[0], rows[1], name);
}

}  // namespace

SharedJoin lazy_join_table(Fields right, std::string_view name) {
  conform(right, name);
  return std::make_shared<JoinTable>(
      JoinTable{KeyTable(std::move(right), {}, KeyTable::Size::ByRows, name), {}});
}

SharedJoin evaluated_join_table(Fields right) {
  constexpr std::string_view name = "Lookup";
  KeyTable table = lazy_join_table(std::move(right), name)->table;
  Repeats repeats(table, name);
  std::vector<Ref*> parts = table.parts();
  parts.insert(parts.end(), {&repeats.any, &repeats.rows, &repeats.begins, &repeats.ends});
  std::erase_if(parts, [](const Ref* part) { return !*part || is_host_number(*part); });
  Fields roots;
  for (const Ref* part : parts) roots.push_back(*part);
  evaluate(roots);
  for (std::size_t k = 0; k < parts.size(); ++k) *parts[k] = std::move(roots[k]);
  return std::make_shared<JoinTable>(JoinTable{std::move(table), std::move(repeats)});
}

Ref index_of(const SharedJoin& right, Fields left, std::string_view name) {
  return first_matches(suited_to(right, left, name)->table, zip(left));
}

std::pair<Fields, Fields> inner_join(const SharedJoin& right, Fields left) {
  return join(right, std::move(left), false, "inner_join");
}

std::pair<Fields, Fields> left_join(const SharedJoin& right, Fields left) {
  return join(right, std::move(left), true, "left_join");
}

}  // namespace fusevec::detail
