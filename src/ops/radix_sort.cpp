// Brings keys to what a device's radix sort takes. Each result may ask for a sort of its own, since the
// planner leaves only one for each key.

#include "ops/radix_sort.hpp"

#include "ops/elementwise.hpp"
#include "ops/key_codes.hpp"

namespace fusevec::ops {
namespace {

constexpr std::size_t most_words = 4;

/// Keys that the radix sort takes, in the same order. It takes narrow ones unsigned only.
Ref encode(const Ref& key) {
  const Type type = type_of(key);
  if (!is_float(type)) return size_of(type) < 4 ? code_of(key) : key;
  const Ref wide = widen(key);
  const Ref nan = make_literal(type_of(wide), type == Type::F64 ? 0x7ff8'0000'0000'0000 : 0x7fc0'0000);
  return choose(operation(Op::IsNan, wide), nan, wide);
}

Ref decode(const Ref& encoded, const Ref& like) {
  const Type type = type_of(like);
  return is_float(type) || size_of(type) >= 4 ? convert(encoded, type)
                                              : PackedKeys({like}).unpack(0, encoded);
}

/// Whether the sort itself can move the values, which saves a gather.
bool ride_with(const Ref& key, const Fields& values) {
  const int bytes = values.size() == 1 && !is_positions(values) ? size_of(type_of(values.front())) : 0;
  return bytes == 4 || (bytes == 8 && type_of(key) == Type::U64);
}

/// The sorts by one word each, which together order an array.
struct WordSorts {
  Length length;
  std::uint8_t flags;

  Fields sorted(Fields key_and_values) const { return make_radix_sort(std::move(key_and_values), flags); }

  Ref positions(const Ref& key) const {
    // Only U64 keys take values of eight bytes.
    const Ref carrier = length.bound > most_u32_positions ? convert(code_of(key), Type::U64) : key;
    return convert(sorted({carrier, narrow_positions(length)}).back(), Type::I64);
  }

  Fields in_order_of(const Ref& key, const Fields& values) const {
    if (values.empty()) return {};
    if (ride_with(key, values)) return {sorted({key, values.front()}).back()};
    return read(values, positions(key), bool_literal(true));
  }
};

}  // namespace

Ref narrow_positions(const Length& length) {
  return convert(make_position(length), length.bound <= most_u32_positions ? Type::U32 : Type::I64);
}

std::optional<RadixSorted> radix_sort(const Fields& records, const FieldOrder& order, const Fields& values,
                                      const Length& length) {
  const Fields keys = keys_in(order, records);
  const PackedKeys packed(keys);
  const Fields words = keys.size() == 1 ? Fields{encode(keys.front())} : packed.words();
  if (words.size() > most_words) return std::nullopt;

  const WordSorts sorts{length, static_cast<std::uint8_t>(keys.size() > 1 ? OfRecords : 0)};

  // From the least significant word on. `source` is where the rows come from after the words so far.
  Ref key = words.back(), source;
  const Ref always = bool_literal(true);
  const auto narrow_source = [&] { return Fields{convert(source, type_of(narrow_positions(length)))}; };
  const auto next_source = [&] {
    return source ? convert(sorts.in_order_of(key, narrow_source()).front(), Type::I64)
                  : sorts.positions(key);
  };
  for (std::size_t k = words.size() - 1; k-- > 0;) {
    source = next_source();
    key = make_read(words[k], source, always, AtMostOnce);
  }
  const auto moved = [&](const Fields& fields) {
    return source ? read(fields, next_source(), always) : sorts.in_order_of(key, fields);
  };

  // What the first word holds exactly need not be moved beside it.
  RadixSorted sorted{Fields(records.size()), moved(values), key};
  std::vector<std::size_t> exact;
  Fields others = records;
  for (std::size_t k = 0; k < keys.size() && packed.word_of(k) == 0; ++k) {
    if (keys.size() > 1 && is_float(type_of(keys[k]))) continue;
    exact.push_back(k);
    others[order.steps[k].field] = {};
  }
  std::erase_if(others, [](const Ref& field) { return !field; });

  // The keys' sort names what can ride, since the planner takes no value that it meets after the keys.
  const Fields beside = source ? narrow_source() : joined(values, others);
  const Ref sorted_key = sorts.sorted(ride_with(key, beside) ? joined({key}, beside) : Fields{key}).front();
  for (const std::size_t k : exact) {
    const Ref own = keys.size() == 1 ? decode(sorted_key, keys[k]) : packed.unpack(k, sorted_key);
    sorted.records[order.steps[k].field] = order.steps[k].descending ? flipped(own) : own;
  }
  for (std::size_t field = 0; field < records.size(); ++field) {
    if (!sorted.records[field]) sorted.records[field] = moved({records[field]}).front();
  }
  return sorted;
}

}  // namespace fusevec::ops
