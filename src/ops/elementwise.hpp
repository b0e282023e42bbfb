#pragma once

#include "ops/record.hpp"

namespace fusevec::ops {

/// 16-bit floats as F32, which holds them exactly; other types as they are.
inline Ref widen(Ref x) { return is_half(type_of(x)) ? convert(std::move(x), Type::F32) : std::move(x); }

}  // namespace fusevec::ops
