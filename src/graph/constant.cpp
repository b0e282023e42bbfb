#include "graph/constant.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "support/float_mode.hpp"

namespace fusevec::graph {
namespace {

using Bits = std::uint64_t;

Bits wrap(Bits value, Type type) {
  if (type == Type::Bool) return value != 0 ? 1 : 0;
  return value & (~Bits{0} >> (64 - 8 * size_of(type)));
}

Bits real_bits(double value, Type type) {
  return type == Type::F32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<Bits>(value);
}

double decode_half(Bits bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

// 128 bits hold signed and unsigned operands alike, and MIN / -1.
using Wide = __int128;

std::optional<Wide> compute(Op op, Wide a, Wide b, Wide c, int width) {
  const bool shifts_out = b < 0 || b >= width;
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return static_cast<Bits>(a) * static_cast<Bits>(b);
    case Op::Divide: return b == 0 ? 0 : a / b;
    case Op::Modulo: return b == 0 ? a : a % b;
    case Op::Negate: return -a;
    case Op::Abs: return a < 0 ? -a : a;
    case Op::ShiftLeft: return shifts_out ? 0 : static_cast<Bits>(a) << static_cast<int>(b);
    case Op::ShiftRight: return a >> (shifts_out ? 64 : static_cast<int>(b));
    case Op::And:
    case Op::BitAnd: return a & b;
    case Op::Or:
    case Op::BitOr: return a | b;
    case Op::BitXor: return a ^ b;
    case Op::BitNot: return ~a;
    case Op::Not: return a == 0;
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    case Op::GreaterEqual: return a >= b;
    case Op::Minimum: return a < b ? a : b;
    case Op::Maximum: return a < b ? b : a;
    case Op::Select: return a != 0 ? b : c;
    case Op::Cast: return a;
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<double> host_real(const Ref& x) {
  if (!is_host_number(x)) return std::nullopt;
  const Bits bits = node(x).bits;
  switch (type_of(x)) {
    case Type::F16: return decode_half(bits);
    case Type::BF16: return std::bit_cast<float>(static_cast<std::uint32_t>(bits << 16));
    case Type::F32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case Type::F64: return std::bit_cast<double>(bits);
    default: return std::nullopt;
  }
}

Ref integer_argument(Index value, Type type) {
  return make_argument(type, wrap(static_cast<Bits>(value), type));
}
Ref integer_literal(Index value, Type type) {
  // Every view has some of these. Never destroyed, since static destructors may still evaluate.
  static const auto& common = *new std::array{make_literal(Type::I64, 0), make_literal(Type::I64, 1)};
  if (type == Type::I64 && (value == 0 || value == 1)) return common[value];
  return make_literal(type, wrap(static_cast<Bits>(value), type));
}
Ref bool_literal(bool value) { return make_literal(Type::Bool, value ? 1 : 0); }

Ref real_argument(double value, Type type) {
  const support::DefaultFloatMode mode;
  return make_argument(type, real_bits(value, type));
}

Ref real_literal(double value, Type type) {
  const support::DefaultFloatMode mode;
  if (is_half(type)) return conversion(Op::Cast, real_literal(value, Type::F32), type);
  if (!is_complex(type)) return make_literal(type, real_bits(value, type));
  return operation(Op::MakeComplex, real_literal(value, part_type(type)), zero_literal(part_type(type)));
}

Ref zero_literal(Type type) { return is_complex(type) ? real_literal(0, type) : make_literal(type, 0); }

Ref fold_constants(Op op, Type result, const Fields& operands) {
  if (!is_integer(result) && result != Type::Bool) return {};
  std::array<Wide, 3> values{};
  bool baked = true;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const std::optional<Index> value = host_integer(operands[i]);
    if (!value) return {};
    values[i] = type_of(operands[i]) == Type::U64 ? Wide{static_cast<Bits>(*value)} : Wide{*value};
    baked = baked && node(operands[i]).header.kind == Kind::Literal;
  }
  const std::optional<Wide> value = compute(op, values[0], values[1], values[2], 8 * size_of(result));
  if (!value) return {};
  const Bits bits = wrap(static_cast<Bits>(*value), result);
  return baked ? make_literal(result, bits) : make_argument(result, bits);
}

}  // namespace fusevec::graph
