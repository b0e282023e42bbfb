#include "ops/ranks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "graph/derivative.hpp"
#include "graph/operands.hpp"
#include "ops/elementwise.hpp"
#include "ops/key_codes.hpp"
#include "ops/order.hpp"
#include "ops/reducer.hpp"

namespace fusevec::ops {
namespace {

using detail::Ordering;

Ref first_of(Ref x, const Length& length) {
  return make_view(std::move(x), integer_literal(0), integer_literal(1), length);
}

/// The first element in order of each of `blocks` blocks of `size`. A built-in order has one key, or words.
Fields firsts_of_blocks(const Fields& x, const Order& order, const Length& blocks, Index size,
                        std::string_view name) {
  const Length whole = multiply_length(blocks, size, name);
  const auto totals = [&](const Monoid& monoid, const Fields& items) {
    return reduce_pieces(monoid, broadcast(items, whole, name), {size, 1}, {{blocks.bound}, blocks}, name);
  };
  const auto earlier = [&](const Fields& a, const Fields& b) { return choose(order.before(b, a), b, a); };
  if (order.built_in()) {
    Monoid least = fieldwise(std::vector(x.size(), Op::Minimum), x);
    if (x.size() > 1) least.combine = earlier;
    // Unlike Minimum, this leaves NaN last.
    if (is_float(type_of(x.front())))
      least = {{real_literal(std::nan(""), type_of(x.front()))}, earlier, true};
    return totals(least, x);
  }
  auto of_sides = [&](const Fields& sides) {
    return earlier(part(sides, 0, x.size()), part(sides, x.size(), x.size()));
  };
  const Operator op(callable(of_sides), x, name);
  return op.elements_of(totals(op.monoid(), op.state_of(x)));
}

// Take the `count` blocks whose first elements come first. An element of any other has that many before it.
Ref first_by_blocks(const Fields& x, Index count, const Ordering& ordering, std::string_view name) {
  const Length length = length_of(x.front());
  const Index block = block_size(length.bound, count);
  const Ref size = integer_literal(block), n = length_value(length);
  const Length blocks = bounded_length(n / size, length.bound / block, length.inherited);
  const Fields firsts = firsts_of_blocks(x, Order(ordering, x, name), blocks, block, name);
  const Length taken = at_most_of(blocks, count);
  const Fields chosen = detail::sort({first_of(detail::argsort(firsts, ordering), taken)}, {});

  // The candidates are those blocks and the elements after the last whole one, in their own order.
  const Ref in_blocks = length_value(taken) * size;
  const Ref k = make_position(bounded_length(in_blocks + n % size, (taken.bound + 1) * block, false));
  const Ref position =
      choose(below(k, in_blocks), guarded_read(chosen, k / size, taken).front() * size + k % size,
             k - in_blocks + length_value(blocks) * size);
  const Ref sorted =
      detail::sort_by_key(guarded_read(x, position, length), {position}, ordering).second.front();
  return first_of(sorted, at_most_of(length, count));
}

/// One of each `1 / count` of the positions, so that no pattern of the data falls in step with them.
Ref sample_positions(const Length& length, Index count) {
  const Ref n = length_value(length), k = make_position({.bound = count});
  const Ref jitter = convert(shifted_right(hash_of({k}, make_literal(Type::U64, 1)), 40), Type::F64) *
                     real_literal(0x1p-24, Type::F64);
  const Ref stride = convert(n, Type::F64) / real_argument(static_cast<double>(count), Type::F64);
  return smaller(convert((convert(k, Type::F64) + jitter) * stride, Type::I64), n - integer_literal(1));
}

/// Those that sorting must tell apart to find two ranks, and how many come before them all.
struct Candidates {
  Fields keys;
  Ref positions, skipped;
};

// A sorted sample brackets the rank. A count tells whether it does, and a side that does not is left open.
Candidates around(const Fields& x, const Length& length, const Ref& rank) {
  const auto samples =
      static_cast<Index>(std::min(std::pow(static_cast<double>(length.bound), 2.0 / 3), 0x1p17));
  const Ref drawn = sample_positions(length, samples);
  const Ref sample = detail::sort_by_key(guarded_read(x, drawn, length), {drawn}, {}).second.front();
  const Ref share =
      convert(rank, Type::F64) / convert(larger(length_value(length), integer_literal(1)), Type::F64);
  const Ref middle = convert(share * real_argument(static_cast<double>(samples), Type::F64), Type::I64);
  const auto margin = static_cast<Index>(2 * std::sqrt(samples));  // four deviations

  // Positions break ties, so that many equal keys make no more candidates.
  const Type counter = counter_type(length);
  const Ref position = convert(make_position(length), counter);
  const auto precedes_sample = [&](Index offset) {
    const Ref k =
        larger(smaller(middle + integer_argument(offset), integer_argument(samples - 1)), integer_literal(0));
    const Ref pivot = make_read(sample, k, bool_literal(true));
    return Order({}, x, "sort")
        .before(joined(x, {position}), joined(guarded_read(x, pivot, length), {convert(pivot, counter)}));
  };
  const Ref low = precedes_sample(-margin), high = precedes_sample(margin);
  const auto count = [&](const Ref& mask) {
    return convert(reduce_by(Op::Add, convert(mask, counter), "count"), Type::I64);
  };
  const Ref lows = count(low), open_below = below(rank, lows),
            open_above = at_most(count(high), rank + integer_literal(1));
  const Fields kept =
      detail::filter(joined(x, {position}), (negation(low) | open_below) & (high | open_above));
  return {part(kept, 0, x.size()), kept.back(), choose(open_below, integer_literal(0), lows)};
}

/// Whether the single value cannot carry a fault, which a selection would report though a `where` drops it.
bool is_faultless(const Ref& x, int depth = 8) {
  const Node& own = node(x);
  if (has(own.header.kind, Passed) || has(own.header.kind, Boundary) || is_host_number(x)) return true;
  const auto is_too = [&](const Ref& operand) { return is_faultless(operand, depth - 1); };
  return depth != 0 && is_any(own.header.kind, {Kind::Operation, Kind::Field}) &&
         std::ranges::all_of(own.operands, is_too);
}

/// `select` gives positions from keys, and `take` a field's elements at those.
Fields or_selected(Fields plain, const Fields& x, const std::function<Ref(const Fields&)>& select,
                   const std::function<Ref(const Ref&, const Ref&)>& take) {
  Ref radix_key, selection;
  for (std::size_t k = 0; k < x.size(); ++k) {
    if (node(x[k]).header.kind != Kind::Sorted) continue;
    const operands::Sorted<Ref> note{{node(x[k]).operands, 0}};
    if (note.radix_key != radix_key) selection = select({note.keys.begin(), note.keys.end()});
    radix_key = note.radix_key;
    plain[k] = make_either(Preference::UnlessSorted, take(note.unsorted, selection), plain[k],
                           {radix_key, selection});
  }
  return plain;
}

}  // namespace

Index block_size(Index length, Index count) {
  if (length < least_to_select || count == 0 || count > length / 64) return 0;
  // The blocks and the candidates are then about equally many.
  const auto balanced = static_cast<std::uint64_t>(std::sqrt(length / count));
  return std::clamp<Index>(static_cast<Index>(std::bit_floor(balanced)), 16, 512);
}

Length at_most_of(const Length& length, Index count) {
  if (count >= length.bound) return length;
  return bounded_length(smaller(length_value(length), integer_argument(count)), count, length.inherited);
}

Ref first_positions(const Fields& x, Index count, const Ordering& ordering, std::string_view name) {
  const Length length = length_of(x.front());
  const Fields constant = for_fields(x, without_derivative);
  if (count == 0) return first_of(zeros_beside(constant.front()), {.bound = 0});
  if (block_size(length.bound, count) == 0)
    return first_of(detail::argsort(constant, ordering), at_most_of(length, count));
  const std::optional<FieldOrder> by_fields = Order(ordering, x, name).by_fields(x);
  if (!by_fields) return first_by_blocks(constant, count, ordering, name);
  const Fields keys = keys_in(*by_fields, constant);
  return first_by_blocks(keys.size() == 1 ? Fields{widen(keys.front())} : PackedKeys(keys).words(), count, {},
                         name);
}

Neighbours positions_at_rank(const Fields& x, const Ref& rank) {
  const Length length = length_of(x.front());
  const Fields keys = for_fields(x, without_derivative);
  const Candidates candidates = length.bound < least_to_select || keys.size() >= max_fields
                                    ? Candidates{keys, make_position(length), integer_literal(0)}
                                    : around(keys, length, rank);
  const Fields sorted = detail::sort_by_key(candidates.keys, {candidates.positions}, {}).second;
  const Length count = length_of(sorted.front());
  const auto at = [&](const Ref& k) { return convert(guarded_read(sorted, k, count).front(), Type::I64); };
  const Ref first = rank - candidates.skipped;
  return {at(first), at(smaller(first + integer_literal(1), length_value(count) - integer_literal(1)))};
}

Fields or_selected_head(Fields plain, const Fields& x, Index count, const std::function<Ref(Ref)>& cut) {
  if (block_size(length_of(x.front()).bound, count) == 0) return plain;
  const auto select = [&](const Fields& keys) { return cut(first_positions(keys, count, {}, "sort")); };
  const auto take = [](const Ref& unsorted, const Ref& positions) {
    return make_read(unsorted, positions, bool_literal(true), AtMostOnce);
  };
  return or_selected(std::move(plain), x, select, take);
}

Fields or_selected_element(Fields plain, const Fields& x, const Ref& rank, const Ref& inside) {
  const auto is_sorted = [](const Ref& field) { return node(field).header.kind == Kind::Sorted; };
  if (std::ranges::none_of(x, is_sorted) || is_array(rank) || node(rank).open != 0 || !is_faultless(rank))
    return plain;
  const auto select = [&](const Fields& keys) {
    return positions_at_rank(keys, choose(inside, rank, integer_literal(0))).first;
  };
  const auto take = [&](const Ref& unsorted, const Ref& position) {
    return make_read(unsorted, position, inside);
  };
  return or_selected(std::move(plain), x, select, take);
}

}  // namespace fusevec::ops
