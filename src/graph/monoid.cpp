#include "graph/monoid.hpp"

#include <cmath>

#include "graph/constant.hpp"
#include "graph/interval.hpp"

namespace fusevec::graph {
namespace {

std::optional<Op> op_of(const Ref& x) {
  const Header& header = node(x).header;
  return header.kind == Kind::Operation ? std::optional(static_cast<Op>(header.detail)) : std::nullopt;
}

/// Whether `x` is `parameter`, or with `through`, that operation of it.
bool reads(const Ref& x, const Ref& parameter, std::optional<Op> through) {
  return through ? op_of(x) == through && node(x).operands[0] == parameter : x == parameter;
}

bool joins(const Ref& body, const Ref& first, const Ref& second, std::optional<Op> through) {
  const Fields& operands = node(body).operands;
  return op_of(body) && operands.size() == 2 && reads(operands[0], first, through) &&
         reads(operands[1], second, through);
}

bool joins_either_way(const Ref& body, const Ref& left, const Ref& right, std::optional<Op> through) {
  return joins(body, left, right, through) || joins(body, right, left, through);
}

std::optional<Op> simple_operator(const Ref& body, const Ref& left, const Ref& right,
                                  std::optional<Op> through) {
  if (!joins_either_way(body, left, right, through)) return std::nullopt;
  switch (const Op op = *op_of(body)) {
    case Op::Add:
    case Op::Multiply:
    case Op::Minimum:
    case Op::Maximum:
    case Op::BitAnd:
    case Op::BitOr:
    case Op::BitXor: return op;
    case Op::And: return Op::BitAnd;
    case Op::Or: return Op::BitOr;
    default: return std::nullopt;
  }
}

/// where(a < b, a, b) and its kin. Not for floats, where it differs from minimum on NaN.
std::optional<Op> selected_extreme(const Ref& body, const Ref& left, const Ref& right) {
  const Fields& operands = node(body).operands;
  const bool picks_one =
      (operands[1] == left && operands[2] == right) || (operands[1] == right && operands[2] == left);
  const std::optional<Op> test =
      picks_one ? recognise_comparison(operands[0], operands[1], operands[2]) : std::nullopt;
  if (!test) return std::nullopt;
  return test == Op::Less ? Op::Minimum : Op::Maximum;
}

}  // namespace

std::optional<Op> recognise_operator(const Ref& body, const Ref& left, const Ref& right) {
  const Type type = type_of(left);
  const Fields& operands = node(body).operands;
  if (is_complex(type)) {
    const bool adds = op_of(body) == Op::MakeComplex &&
                      simple_operator(operands[0], left, right, Op::Real) == Op::Add &&
                      simple_operator(operands[1], left, right, Op::Imag) == Op::Add;
    return adds ? std::optional(Op::Add) : std::nullopt;
  }
  if (is_half(type)) {
    if (op_of(body) != Op::Cast || type_of(operands[0]) != Type::F32) return std::nullopt;
    return simple_operator(operands[0], left, right, Op::Cast);
  }
  if (is_integer(type) && op_of(body) == Op::Select) return selected_extreme(body, left, right);
  return simple_operator(body, left, right, std::nullopt);
}

std::optional<Op> recognise_comparison(const Ref& body, const Ref& left, const Ref& right) {
  const std::optional<Op> op = op_of(body);
  if (op != Op::Less && op != Op::Greater) return std::nullopt;
  const bool widened = is_half(type_of(left)) && type_of(node(body).operands[0]) == Type::F32;
  const std::optional<Op> through = widened ? std::optional(Op::Cast) : std::nullopt;
  if (joins(body, left, right, through)) return op;
  if (joins(body, right, left, through)) return op == Op::Less ? Op::Greater : Op::Less;
  return std::nullopt;
}

Ref identity_of(Op op, Type type) {
  if (is_complex(type)) {
    return operation(Op::MakeComplex, identity_of(op, part_type(type)), identity_of(op, part_type(type)));
  }
  if (is_float(type)) {
    if (op == Op::Add) return real_literal(-0.0, type);
    return real_literal(op == Op::Multiply ? 1 : op == Op::Minimum ? HUGE_VAL : -HUGE_VAL, type);
  }
  switch (op) {
    case Op::Multiply: return integer_literal(1, type);
    case Op::BitAnd: return integer_literal(-1, type);
    case Op::Minimum: return integer_literal(is_signed(type) ? range_of(type).high : -1, type);
    case Op::Maximum: return integer_literal(is_signed(type) ? range_of(type).low : 0, type);
    default: return zero_literal(type);
  }
}

}  // namespace fusevec::graph
