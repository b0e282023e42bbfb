// Groups are numbered by their first rows, so nothing shows where a table has put them.

#include <algorithm>

#include "fusevec/detail/keys.hpp"
#include "graph/monoid.hpp"
#include "ops/derivatives.hpp"
#include "ops/elementwise.hpp"
#include "ops/key_codes.hpp"
#include "ops/key_table.hpp"
#include "ops/repeatable_sums.hpp"

namespace fusevec::detail {

using namespace ops;

struct GroupTable {
  Fields keys;
  Length count;
  Ref rows;        ///< Their number.
  Ref first_rows;  ///< Of each group.
  /// Each row's group, twice over: a second pass finds it afresh, so that it is never stored.
  std::array<Ref, 2> ids;
};

namespace {

constexpr std::string_view name = "group_by";

Ref is_found(const Ref& position) { return at_most(integer_literal(0), position); }

/// For each of `firsts`, distinct rows or -1, how many others come before it. A bit for each row tells.
std::pair<Ref, Ref> ranks_and_count(const Ref& firsts, const Length& rows) {
  const Ref one = make_literal(Type::U64, 1), word = shifted_right(firsts, 6);
  const Length words = bounded_length(shifted_right(length_value(rows), 6) + integer_literal(1),
                                      rows.bound / 64 + 1, rows.inherited);
  const Writes writes{length_of(firsts), words, word, is_found(firsts)};
  const Ref bit = operation(Op::ShiftLeft, one, convert(firsts & integer_literal(63), Type::U64));
  const Ref bits = writes.into_zeros(bit, ScatterOp::Or);
  const auto ones_in = [&](const Ref& x) { return convert(operation(Op::Popcount, x), counter_type(rows)); };
  const ScanResults before = scan_by(fieldwise({Op::Add}, {ones_in(bits)}), {ones_in(bits)}, words, name);
  const Ref rank = writes.spread(before.exclusive.front()) + ones_in(writes.spread(bits) & (bit - one));
  return {choose(writes.mask, rank, integer_literal(-1, type_of(rank))),
          convert(before.totals.front(), Type::I64)};
}

/// The rows of one aggregate, for its first pass and for later ones.
struct Passes {
  Passes(const GroupTable& groups, Fields& x) {
    Fields ids{groups.ids[0]};
    const Length length = conform(x, ids, name);
    const auto writes = [&](const Ref& own) {
      const Ref index = make_broadcast(own, length, name);
      return Writes{length, groups.count, index, is_found(index), groups.rows};
    };
    first = writes(groups.ids[0]);
    again = writes(groups.ids[1]);
  }

  Writes first, again;
};

/// As F64s. A second sum of the high halves says how often that of 64-bit integers has wrapped.
Ref integer_sums(const Writes& writes, const Ref& x) {
  const Ref wide = convert(x, type_of(x) == Type::U64 || type_of(x) == Type::U32 ? Type::U64 : Type::I64);
  const Ref sums = writes.into_zeros(wide, ScatterOp::Add);
  if (size_of(type_of(x)) < 8) return convert(sums, Type::F64);
  const Ref highs = writes.into_zeros(shifted_right(wide, 32), ScatterOp::Add),
            lows = sums - shifted_left(highs, 32);
  return convert(highs + shifted_right(lows, 32), Type::F64) * real_literal(0x1p32, Type::F64) +
         convert(convert(lows, Type::U32), Type::F64);
}

}  // namespace

Fields distinct(Fields x) {
  const Length length = conform(x, "distinct");
  const KeyTable table(x, {}, KeyTable::Size::ByKeys, "distinct");
  return filter(x, equals(table.first_rows(table.keys_for(KeyTable::Pass::Find)), make_position(length)));
}

Ref count_distinct(Fields x) {
  conform(x, "count_distinct");
  return count(is_found(KeyTable(std::move(x), {}, KeyTable::Size::ByKeys, "count_distinct").rows()));
}

SharedGroups group_by(Fields keys, Ref mask) {
  const Length rows = mask ? conform(keys, mask, name) : conform(keys, name);
  const KeyTable table(keys, mask, KeyTable::Size::ByKeys, name);
  const Ref firsts = table.rows();
  const auto [ranks, count] = ranks_and_count(firsts, rows);
  // Once the host knows that the groups are few, their totals take little memory, and fit private bins.
  const bool waits = rows.bound > KeyTable::few_rows && table.most_keys() > 256;
  const Length groups =
      bounded_length(count, std::max(table.most_keys(), waits ? loose_bound + 1 : 0), waits);

  const Writes of_cells{length_of(firsts), groups, convert(ranks, Type::I64), is_found(firsts)};
  const Ref first_rows = of_cells.into(make_undefined(type_of(ranks), groups),
                                       convert(firsts, type_of(ranks)), ScatterOp::Assign);
  const auto ids = [&, &ranks = ranks](KeyTable::Pass pass) {
    const Ref found = convert(make_read(ranks, table.own_cells(pass), bool_literal(true), Often), Type::I64);
    return mask ? choose(mask, found, integer_literal(-1)) : found;
  };
  return std::make_shared<GroupTable>(
      GroupTable{std::move(keys),
                 groups,
                 length_value(rows),
                 convert(first_rows, Type::I64),
                 {ids(KeyTable::Pass::Find), ids(KeyTable::Pass::FindAgain)}});
}

Fields group_keys(const SharedGroups& groups) {
  return read(groups->keys, groups->first_rows, bool_literal(true), AtMostOnce);
}

Ref group_ids(const SharedGroups& groups) { return groups->ids[0]; }

Ref group_counts(const SharedGroups& groups) {
  Fields ones{integer_literal(1)};
  return Passes(*groups, ones).first.into_zeros(ones.front(), ScatterOp::Add);
}

Ref group_sums(const SharedGroups& groups, Ref x) {
  Fields all{std::move(x)};
  const Passes passes(*groups, all);
  if (is_integer(type_of(all.front()))) return passes.first.into_zeros(all.front(), ScatterOp::Add);
  const auto sums = [&](const Ref& part) {
    return convert(repeatable_sums(passes.first, passes.again, part), type_of(part));
  };
  return by_parts(sums, all.front());
}

Ref group_means(const SharedGroups& groups, Ref x, Type result) {
  Fields all{std::move(x)};
  const Passes passes(*groups, all);
  const Ref counts = convert(passes.first.into_zeros(integer_literal(1), ScatterOp::Add), Type::F64);
  const Type type = type_of(all.front());
  if (!has_derivative(type) && counter_type(passes.first.length) == Type::I32)
    return integer_sums(passes.first, all.front()) / counts;
  const Type real = is_complex(result) ? part_type(result) : result;
  const auto means = [&](const Ref& part) {
    return convert(repeatable_means(passes.first, passes.again, part, counts), real);
  };
  return by_parts(means, all.front());
}

Ref group_extreme_positions(const SharedGroups& groups, Op op, Fields x) {
  const Passes passes(*groups, x);
  return greatest_rows(passes.first, passes.again, op == Op::Minimum ? for_fields(std::move(x), flipped) : x,
                       false);
}

Fields group_extremes(const SharedGroups& groups, Op op, Fields x) {
  const Passes passes(*groups, x);
  const Fields constant = for_fields(x, without_derivative);
  Fields extremes;
  if (x.size() == 1) {
    const Ref wide = widen(constant.front()),
              base = make_broadcast(identity_of(op, type_of(wide)), groups->count, name);
    extremes = {
        cast(passes.first.into(base, wide, op == Op::Minimum ? ScatterOp::Minimum : ScatterOp::Maximum),
             type_of(x.front()))};
  } else {
    const Ref positions = group_extreme_positions(groups, op, constant);
    extremes = read(constant, positions, is_found(positions), AtMostOnce);
  }
  if (!needs_derivative(x)) return extremes;
  const auto spread = [writes = passes.again](const Ref& totals) { return writes.spread(totals); };
  const auto sum = [groups](const Ref& items) { return group_sums(groups, items); };
  return shared_among_ties(x, std::move(extremes), {spread, sum, {}, Reach::Some});
}

// With no identity to start from, each group starts from its first row.
Fields group_totals(const SharedGroups& groups, Fields x, Callable op) {
  const Passes passes(*groups, x);
  const Ref position = make_position(passes.first.length);
  const auto but_first = [&](const Writes& writes) {
    return writes.only_where(differs(writes.spread(groups->first_rows), position));
  };
  const Ref inside = below(groups->first_rows, length_value(passes.first.length));
  return combined_into(read(x, groups->first_rows, inside, AtMostOnce), but_first(passes.first),
                       but_first(passes.again), x, Operator(op, x, "reduce"));
}

}  // namespace fusevec::detail
