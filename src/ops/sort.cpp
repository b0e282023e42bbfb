#include "graph/trace.hpp"
#include "ops/elementwise.hpp"
#include "ops/order.hpp"

namespace fusevec::detail {

using namespace ops;

namespace {

constexpr Index most_u32_positions = Index{1} << 32;

Type unsigned_like(Type type) { return size_of(type) == 1 ? Type::U8 : Type::U16; }

/// The radix sort takes narrow keys unsigned only.
bool needs_bias(Type type) { return type == Type::I8 || type == Type::I16; }

Ref flip_sign_bit(const Ref& x) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(type_of(x)) - 1);
  return x ^ make_literal(type_of(x), sign);
}

Ref reversed(const Ref& x) { return operation(is_float(type_of(x)) ? Op::Negate : Op::BitNot, x); }

/// Keys that the radix sort takes, and whose ascending order is the one wanted.
Ref encode(Ref key, bool descending) {
  const Type type = type_of(key);
  if (type == Type::Bool) key = convert(key, Type::U8);
  if (needs_bias(type)) key = flip_sign_bit(convert(key, unsigned_like(type)));
  key = widen(key);
  if (descending) key = reversed(key);
  if (!is_float(type)) return key;
  const Ref nan = make_literal(type_of(key), type == Type::F64 ? 0x7ff8'0000'0000'0000 : 0x7fc0'0000);
  return choose(operation(Op::IsNan, key), nan, key);
}

Ref decode(Ref key, Type type, bool descending) {
  if (descending) key = reversed(key);
  return convert(needs_bias(type) ? flip_sign_bit(key) : key, type);
}

/// Encoded keys as U64s in the same order.
Ref as_u64(const Ref& key) {
  if (is_unsigned(type_of(key))) return convert(key, Type::U64);
  if (is_signed(type_of(key))) return flip_sign_bit(convert(key, Type::U64));
  // Adding +0 makes the two zeros one.
  const Ref bits = bit_cast(convert(key, Type::F64) + zero_literal(Type::F64), Type::I64);
  return convert(choose(below(bits, integer_literal(0)), reversed(bits), flip_sign_bit(bits)), Type::U64);
}

Ref positions(const Length& length) {
  return convert(make_position(length), length.bound <= most_u32_positions ? Type::U32 : Type::I64);
}

std::pair<Fields, Fields> radix_sort(const Ref& key, const Fields& values, const Length& length,
                                     bool descending) {
  const Ref encoded = encode(key, descending);
  const auto decoded = [&](const Fields& sorted) {
    return Fields{decode(sorted.front(), type_of(key), descending)};
  };
  const int bytes = values.size() == 1 ? size_of(type_of(values.front())) : 0;
  if (values.empty() || bytes == 4 || (bytes == 8 && type_of(encoded) == Type::U64)) {
    const Fields sorted = make_radix_sort(joined({encoded}, values));
    return {decoded(sorted), part(sorted, 1, values.size())};
  }
  const bool wide = length.bound > most_u32_positions;
  const Fields sorted = make_radix_sort({wide ? as_u64(encoded) : encoded, positions(length)});
  const Ref source = convert(sorted.back(), Type::I64);
  const Ref always = bool_literal(true);
  return {wide ? read({key}, source, always) : decoded(sorted), read(values, source, always)};
}

/// The Parameters of a comparator over `fields`, and its verdict on the first `keys` of each side.
std::pair<Fields, Ref> trace_order(const Trace& trace, const Order& order, const Fields& fields,
                                   std::size_t keys) {
  const Fields left = trace.parameters(fields);
  const Fields right = trace.parameters(fields);
  return {joined(left, right), order.before(part(left, 0, keys), part(right, 0, keys))};
}

std::pair<Fields, Fields> merge_sort(const Fields& keys, const Fields& values, const Length& length,
                                     const Order& order) {
  const bool rides = values.empty() || (values.size() == 1 && size_of(type_of(values.front())) <= 8);
  const Fields fields = joined(keys, rides ? values : Fields{positions(length)});
  const Trace trace;
  const auto [parameters, less] = trace_order(trace, order, fields, keys.size());
  const Fields sorted = make_merge_sort(trace, fields, parameters, less);
  if (rides) return {part(sorted, 0, keys.size()), part(sorted, keys.size(), values.size())};
  // An inconsistent comparator need not leave a permutation.
  const Ref source = convert(sorted.back(), Type::I64);
  return {part(sorted, 0, keys.size()), read(values, source, in_range(source, length_value(length)))};
}

std::pair<Fields, Fields> sort_pairs(Fields keys, Fields values, const Ordering& ordering,
                                     std::string_view name) {
  const Length length = conform(keys, values, name);
  const Order order(ordering, keys, name);
  if (order.built_in() && keys.size() == 1 && !is_complex(type_of(keys.front()))) {
    return radix_sort(keys.front(), values, length, order.descending());
  }
  return merge_sort(keys, values, length, order);
}

std::pair<Fields, Fields> merge_pairs(Fields keys1, Fields keys2, Fields values1, Fields values2,
                                      const Ordering& ordering, std::string_view name) {
  const Length first_length = conform(keys1, values1, name);
  const Length length = add_lengths(first_length, conform(keys2, values2, name), "merge");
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
  return convert(sort_pairs(std::move(x), {positions(length)}, order, "argsort").second.front(), Type::I64);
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
