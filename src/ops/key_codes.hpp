#pragma once

// Keys as unsigned integers, which sort, hash and compare as the keys do in the default order.

#include "graph/field_order.hpp"
#include "ops/record.hpp"

namespace fusevec::ops {

/// A key that orders the other way, but for NaN.
Ref flipped(Ref key);
/// The fields of `record` that `order` goes by, as keys for the default order.
Fields keys_in(const FieldOrder& order, const Fields& record);

int code_bits(Type type);
Ref top_bit_of(Type type);
/// All NaNs have the greatest code, and both zeros have one.
Ref code_of(const Ref& key);

/// The codes of a record's fields, side by side in as few words of up to 64 bits as hold them whole.
class PackedKeys {
 public:
  explicit PackedKeys(const Fields& keys);

  /// The most significant first.
  const Fields& words() const { return words_; }
  /// The word that holds key number `k`.
  std::size_t word_of(std::size_t k) const { return places_[k].word; }
  /// That key out of `word`, which is like its word. Floats cannot be had back.
  Ref unpack(std::size_t k, const Ref& word) const;

 private:
  struct Place {
    Type type;
    std::size_t word;
    int shift;
  };

  std::vector<Place> places_;
  Fields words_;
};

/// Whether two lists of words are equal.
Ref same_words(const Fields& a, const Fields& b);
/// Its high bits depend on every bit of the words, and on `seed`. It has the seed's type, U32 or U64, which
/// must hold each word.
Ref hash_of(const Fields& words, Ref seed);

}  // namespace fusevec::ops
