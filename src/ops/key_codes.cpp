#include "ops/key_codes.hpp"

#include "graph/derivative.hpp"

namespace fusevec::ops {
namespace {

Type unsigned_of(int bits) {
  return bits <= 8 ? Type::U8 : bits <= 16 ? Type::U16 : bits <= 32 ? Type::U32 : Type::U64;
}

std::uint64_t infinity_bits(Type type) {
  if (is_half(type)) return type == Type::F16 ? 0x7c00 : 0x7f80;
  return type == Type::F32 ? 0x7f80'0000 : 0x7ff0'0000'0000'0000;
}

Ref code_of_float(const Ref& key) {
  const Type type = unsigned_of(code_bits(type_of(key)));
  const Ref bits = detail::bit_cast(without_derivative(key), type), sign = top_bit_of(type);
  const Ref size = bits & (sign - make_literal(type, 1));
  return choose(below(make_literal(type, infinity_bits(type_of(key))), size), integer_literal(-1, type),
                choose(below(bits, sign), sign + size, sign - size));
}

// One to one. The multipliers are those of SplitMix64, and for 32 bits of MurmurHash3.
Ref mixed(Ref x) {
  const Type type = type_of(x);
  const bool wide = type == Type::U64;
  x = x * make_literal(type, wide ? 0xbf58'476d'1ce4'e5b9 : 0x85eb'ca6b);
  return (x ^ shifted_right(x, code_bits(type) / 2)) *
         make_literal(type, wide ? 0x94d0'49bb'1331'11eb : 0xc2b2'ae35);
}

}  // namespace

Ref flipped(Ref key) {
  const Type type = type_of(key);
  if (is_float(type)) return detail::apply(Op::Negate, std::move(key));
  return operation(type == Type::Bool ? Op::Not : Op::BitNot, std::move(key));
}

Fields keys_in(const FieldOrder& order, const Fields& record) {
  Fields keys;
  for (const auto [field, descending] : order.steps)
    keys.push_back(descending ? flipped(record[field]) : record[field]);
  return keys;
}

int code_bits(Type type) { return type == Type::Bool ? 1 : 8 * size_of(type); }

Ref top_bit_of(Type type) { return make_literal(type, std::uint64_t{1} << (code_bits(type) - 1)); }

Ref code_of(const Ref& key) {
  if (is_float(type_of(key))) return code_of_float(key);
  const Ref code = convert(key, unsigned_of(code_bits(type_of(key))));
  return is_signed(type_of(key)) ? code ^ top_bit_of(type_of(code)) : code;
}

PackedKeys::PackedKeys(const Fields& keys) {
  for (std::size_t first = 0, end = 0; first < keys.size(); first = end) {
    int bits = 0;
    while (end < keys.size() && bits + code_bits(type_of(keys[end])) <= 64)
      bits += code_bits(type_of(keys[end++]));
    const Type type = unsigned_of(bits);
    Ref word;
    for (std::size_t k = first; k < end; ++k) {
      bits -= code_bits(type_of(keys[k]));
      places_.push_back({type_of(keys[k]), words_.size(), bits});
      Ref code = convert(code_of(keys[k]), type);
      if (bits != 0) code = shifted_left(std::move(code), bits);
      word = word ? word | code : code;
    }
    words_.push_back(std::move(word));
  }
}

Ref PackedKeys::unpack(std::size_t k, const Ref& word) const {
  const Place& place = places_[k];
  Ref code = convert(shifted_right(word, place.shift), unsigned_of(code_bits(place.type)));
  if (place.type == Type::Bool) code = code & make_literal(Type::U8, 1);
  return convert(is_signed(place.type) ? code ^ top_bit_of(type_of(code)) : code, place.type);
}

Ref same_words(const Fields& a, const Fields& b) {
  Ref same = equals(a.front(), b.front());
  for (std::size_t k = 1; k < a.size(); ++k) same = same & equals(a[k], b[k]);
  return same;
}

Ref hash_of(const Fields& words, Ref seed) {
  for (const Ref& word : words) seed = mixed(seed ^ convert(word, type_of(seed)));
  return seed;
}

}  // namespace fusevec::ops
