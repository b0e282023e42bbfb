#pragma once

#include "ops/record.hpp"

namespace fusevec::ops {

/// 16-bit floats as F32, which holds them exactly; other types as they are.
inline Ref widen(Ref x) { return is_half(type_of(x)) ? convert(std::move(x), Type::F32) : std::move(x); }

inline Ref f64(double value) { return real_literal(value, Type::F64); }

/// A literal of the floating or complex type that `like` has.
inline Ref real_like(double value, const Ref& like) { return real_literal(value, type_of(like)); }

}  // namespace fusevec::ops
