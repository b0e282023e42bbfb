#pragma once

// Short spellings of `operation`, for the library's own formulas. They take bool, integers, F32 and F64.

#include "graph/constant.hpp"

namespace fusevec::graph {

inline Ref operator+(Ref a, Ref b) { return operation(Op::Add, std::move(a), std::move(b)); }
inline Ref operator-(Ref a, Ref b) { return operation(Op::Subtract, std::move(a), std::move(b)); }
inline Ref operator*(Ref a, Ref b) { return operation(Op::Multiply, std::move(a), std::move(b)); }
inline Ref operator/(Ref a, Ref b) { return operation(Op::Divide, std::move(a), std::move(b)); }
inline Ref operator%(Ref a, Ref b) { return operation(Op::Modulo, std::move(a), std::move(b)); }
inline Ref operator-(Ref a) { return operation(Op::Negate, std::move(a)); }
/// On bools, these keep the faults of both operands.
inline Ref operator&(Ref a, Ref b) { return operation(Op::BitAnd, std::move(a), std::move(b)); }
inline Ref operator|(Ref a, Ref b) { return operation(Op::BitOr, std::move(a), std::move(b)); }
inline Ref operator^(Ref a, Ref b) { return operation(Op::BitXor, std::move(a), std::move(b)); }
Ref shifted_left(Ref a, int bits);
Ref shifted_right(Ref a, int bits);

// Comparisons have names, because == and ! on a Ref speak of the handle.
inline Ref equals(Ref a, Ref b) { return operation(Op::Equal, std::move(a), std::move(b)); }
inline Ref differs(Ref a, Ref b) { return operation(Op::NotEqual, std::move(a), std::move(b)); }
inline Ref below(Ref a, Ref b) { return operation(Op::Less, std::move(a), std::move(b)); }
inline Ref at_most(Ref a, Ref b) { return operation(Op::LessEqual, std::move(a), std::move(b)); }
inline Ref negation(Ref a) { return operation(Op::Not, std::move(a)); }
/// These discard `b`, with its faults, where `a` decides.
inline Ref and_then(Ref a, Ref b) { return operation(Op::And, std::move(a), std::move(b)); }
inline Ref or_else(Ref a, Ref b) { return operation(Op::Or, std::move(a), std::move(b)); }

inline Ref smaller(Ref a, Ref b) { return operation(Op::Minimum, std::move(a), std::move(b)); }
inline Ref larger(Ref a, Ref b) { return operation(Op::Maximum, std::move(a), std::move(b)); }
inline Ref convert(Ref a, Type to) { return conversion(Op::Cast, std::move(a), to); }

/// Takes any type.
inline Ref choose(Ref condition, Ref a, Ref b) {
  return operation(Op::Select, std::move(condition), std::move(a), std::move(b));
}
Fields choose(const Ref& condition, Fields a, const Fields& b);

/// `f` of real operands, or of each part of complex ones.
template <class Function, class... Refs>
Ref by_parts(Function f, const Ref& first, const Refs&... others) {
  if (!is_complex(type_of(first))) return f(first, others...);
  const auto of = [&](Op part) { return f(operation(part, first), operation(part, others)...); };
  return operation(Op::MakeComplex, of(Op::Real), of(Op::Imag));
}

/// 0 <= a < end and 0 <= a <= end, each in one comparison. Both are I64, and `end` is not negative.
Ref in_range(Ref a, Ref end);
Ref in_closed_range(Ref a, Ref end);

/// `x` where `ok` holds, else zero with a fault.
Ref guarded(Ref x, Ref ok, Ref value, Ref limit, FaultKind kind);

}  // namespace fusevec::graph
