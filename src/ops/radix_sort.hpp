#pragma once

#include "graph/field_order.hpp"
#include "ops/record.hpp"

namespace fusevec::ops {

struct RadixSorted {
  Fields records, values;
  Ref radix_key;  ///< See operands::Sorted.
};

/// Gives nothing if the keys take so many words that a merge sort is better. All arrays have that length.
std::optional<RadixSorted> radix_sort(const Fields& records, const FieldOrder& order, const Fields& values,
                                      const Length& length);

/// As a sort carries them: in four bytes, where that is enough.
Ref narrow_positions(const Length& length);
inline bool is_positions(const Fields& values) {
  return values.size() == 1 && node(values.front()).header.kind == Kind::Position;
}

}  // namespace fusevec::ops
