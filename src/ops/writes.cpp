#include "ops/writes.hpp"

#include <algorithm>

#include "ops/derivatives.hpp"
#include "ops/key_codes.hpp"
#include "ops/repeatable_sums.hpp"
#include "ops/runs.hpp"

namespace fusevec::ops {
namespace {

constexpr std::string_view name = "scatter";

std::optional<ScatterOp> atomic_form(Op op, Type type) {
  if (is_half(type) || is_complex(type)) return std::nullopt;
  switch (op) {
    case Op::Minimum: return ScatterOp::Minimum;
    case Op::Maximum: return ScatterOp::Maximum;
    case Op::BitAnd: return ScatterOp::And;
    case Op::BitOr: return ScatterOp::Or;
    case Op::Add: return size_of(type) >= 4 ? std::optional(ScatterOp::Add) : std::nullopt;
    case Op::BitXor: return size_of(type) >= 4 ? std::optional(ScatterOp::Xor) : std::nullopt;
    default: return std::nullopt;
  }
}

/// Null for each field whose operator has no atomic form.
Fields combined_by_atomics(const Fields& base, const Writes& writes, const Writes& again,
                           const Fields& values, const Operator& op) {
  Fields result(base.size());
  for (std::size_t k = 0; k < base.size(); ++k) {
    const Type type = type_of(base[k]);
    const std::optional<Op> own = op.of_field(k);
    const std::optional<ScatterOp> form = own ? atomic_form(*own, type) : std::nullopt;
    // Of the atomic forms, only a sum has a derivative.
    if (!form || (form != ScatterOp::Add && needs_derivative({base[k], values[k]}))) continue;
    result[k] = form == ScatterOp::Add && is_float(type) && writes.rows
                    ? convert(convert(base[k], Type::F64) + repeatable_sums(writes, again, values[k]), type)
                    : writes.into(base[k], values[k], *form);
  }
  return result;
}

/// For an operator that picks the operand that comes first in `order`, as an arg-max does.
Fields combined_by_picking(const Fields& base, const Writes& writes, const Writes& again,
                           const Fields& values, const Operator& op, const FieldOrder& order) {
  // The complement of a code keeps NaN last, where no comparison would pick it.
  const Fields keys =
      for_fields(keys_in(order, values), [](const Ref& key) { return flipped(code_of(key)); });
  const Ref winner = greatest_rows(writes, again, keys, !order.holds_for_ties);
  const Ref some = at_most(integer_literal(0), winner);
  return op.after(base,
                  joined({some}, part(op.state_of(read(values, winner, some, AtMostOnce)), 1, base.size())));
}

/// Sorts the writes by index and combines each run, which leaves one write for each index.
Fields combined_by_sorting(const Fields& base, const Writes& writes, const Fields& given,
                           const Operator& op) {
  // Writes that are masked out get the index one past the end, and a run each.
  const Type key_type = row_type(writes.target);
  const Ref unused = integer_argument(writes.target.bound, key_type);
  const auto [keys, values] =
      detail::sort_by_key({choose(writes.mask, convert(writes.index, key_type), unused)},
                          choose(writes.mask, given, zeros_like(given)), {});
  const Ref used = differs(keys.front(), unused);
  const Ref heads = run_heads(keys, writes.length, {}, op.name()) | negation(used);
  const Ref tails = run_tails(keys, writes.length, {}, op.name()) & used;
  const Fields state = run_state(scan_runs(op, heads, values, writes.length).inclusive);
  const Writes totals{writes.length, writes.target, convert(keys.front(), Type::I64), tails};
  return totals.assigned(
      base, choose(tails, op.after(read(base, totals.index, tails), state), op.elements_of(state)));
}

}  // namespace

Ref Writes::into(Ref base, const Ref& value, ScatterOp op) const {
  return make_scatter(std::move(base), index, make_broadcast(value, length, name), mask, op,
                      rows && op != ScatterOp::Assign ? OfGroups : 0);
}

Ref Writes::into_zeros(const Ref& value, ScatterOp op) const {
  return into(make_broadcast(zero_literal(type_of(value)), target, name), value, op);
}

Fields Writes::assigned(Fields base, const Fields& values) const {
  for (std::size_t k = 0; k < base.size(); ++k)
    base[k] = into(std::move(base[k]), values[k], ScatterOp::Assign);
  return base;
}

Writes Writes::only_where(const Ref& condition) const {
  return {length, target, index, make_broadcast(and_then(mask, condition), length, name), rows};
}

// A maximum for each word of the keys, among the rows that tie in the words before. The row comes last.
Ref greatest_rows(const Writes& writes, const Writes& again, const Fields& keys, bool latest) {
  const Type counter = row_type(writes.length);
  const Ref row = convert(make_position(writes.length), counter), one = make_literal(counter, 1);
  const PackedKeys packed(joined(keys, {latest ? row + one : flipped(row)}));
  Writes tied = again;
  Ref greatest = writes.into_zeros(packed.words().front(), ScatterOp::Maximum);
  for (std::size_t k = 1; k < packed.words().size(); ++k) {
    tied = tied.only_where(equals(packed.words()[k - 1], again.spread(greatest)));
    greatest = tied.into_zeros(packed.words()[k], ScatterOp::Maximum);
  }
  const Ref code = packed.unpack(keys.size(), greatest);
  return choose(equals(code, zero_literal(counter)), integer_literal(-1),
                convert(latest ? code - one : flipped(code), Type::I64));
}

Fields combined_into(Fields base, const Writes& writes, const Writes& again, const Fields& values,
                     const Operator& op) {
  Fields result = combined_by_atomics(base, writes, again, values, op);
  const auto is_done = [](const Ref& field) { return static_cast<bool>(field); };
  if (std::ranges::all_of(result, is_done)) return result;

  // Picking walks the whole base, which a few writes should not.
  const bool may_pick = (writes.rows || writes.length.bound > writes.target.bound / 4) &&
                        op.recognised().empty() && !needs_derivative(joined(base, values));
  const std::optional<FieldOrder> order = may_pick ? op.pick_order(result) : std::nullopt;
  if (!order) return combined_by_sorting(base, writes, values, op);
  const Fields picked = combined_by_picking(base, writes, again, values, op, *order);
  for (std::size_t k = 0; k < result.size(); ++k) {
    if (!result[k]) result[k] = picked[k];
  }
  return result;
}

}  // namespace fusevec::ops
