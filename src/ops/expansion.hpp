#pragma once

#include "ops/record.hpp"

namespace fusevec::ops {

/// Each position of an array, as many times as it says.
struct Expansion {
  /// `times` holds I64s in [0, 2^48].
  Expansion(const Ref& times, std::string_view name);

  Ref starts;  ///< Where the copies of each position start.
  Ref total;   ///< One more than 2^48 if that is passed.

  /// For each of `positions` in the result, the one that it copies.
  Ref sources(const Ref& positions) const {
    return make_locate(starts, length_value(length_of(starts)), positions);
  }
};

}  // namespace fusevec::ops
