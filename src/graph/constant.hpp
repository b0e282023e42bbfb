#pragma once

// Numbers that the host knows: making them, reading them, and integer arithmetic on them.

#include <optional>

#include "graph/build.hpp"

namespace fusevec::graph {

inline bool is_host_number(const Ref& x) {
  const Kind kind = node(x).header.kind;
  return kind == Kind::Argument || kind == Kind::Size || kind == Kind::Literal;
}

/// The value of a host number of an integer type or bool. A U64 above 2^63 comes out negative.
inline std::optional<Index> host_integer(const Ref& x) {
  const Type type = type_of(x);
  if (!is_host_number(x) || (!is_integer(type) && type != Type::Bool)) return std::nullopt;
  const int spare = is_signed(type) ? 64 - 8 * size_of(type) : 0;
  return static_cast<Index>(node(x).bits << spare) >> spare;
}
/// The value of a host number of a floating type.
std::optional<double> host_real(const Ref& x);

/// Both wrap `value` to the integer type.
Ref integer_argument(Index value, Type type = Type::I64);
Ref integer_literal(Index value, Type type = Type::I64);
Ref bool_literal(bool value);
/// `type` is F32 or F64.
Ref real_argument(double value, Type type);
/// `type` is any floating or complex type.
Ref real_literal(double value, Type type);
Ref zero_literal(Type type);

/// The result of `op`, if the operands are integer host numbers; else null. Which it is does not depend on
/// their values, so new values never change the header of a graph.
Ref fold_constants(Op op, Type result, const Fields& operands);

}  // namespace fusevec::graph
