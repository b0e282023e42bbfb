#include "graph/interval.hpp"

#include <algorithm>
#include <optional>

namespace fusevec::graph {
namespace {

using Wide = __int128;

/// An interval in which no sum or product of two Index values overflows.
struct Span {
  Wide low;
  Wide high;
};

constexpr Wide largest_index = std::numeric_limits<Index>::max();

Span span_of(const Ref& x) {
  const Interval interval = node(x).interval;
  if (type_of(x) == Type::U64 && interval.low < 0) return {0, 2 * largest_index + 1};
  return {interval.low, interval.high};
}

template <class Function>
Span over_corners(Span a, Span b, Function f) {
  const auto [low, high] =
      std::minmax({f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)});
  return {low, high};
}

std::optional<Span> product(Span a, Span b) {
  if (a.high > largest_index || b.high > largest_index) return std::nullopt;
  return over_corners(a, b, [](Wide x, Wide y) { return x * y; });
}

std::optional<Span> unary(Op op, Span a) {
  switch (op) {
    case Op::Cast: return a;
    case Op::Negate: return Span{-a.high, -a.low};
    case Op::Abs: return Span{std::max({Wide{0}, a.low, -a.high}), std::max(a.high, -a.low)};
    case Op::Popcount:
    case Op::CountlZero: return Span{0, 64};
    default: return std::nullopt;
  }
}

std::optional<Span> binary(Op op, Span a, Span b) {
  switch (op) {
    case Op::Add: return Span{a.low + b.low, a.high + b.high};
    case Op::Subtract: return Span{a.low - b.high, a.high - b.low};
    case Op::Multiply: return product(a, b);
    case Op::Minimum: return Span{std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Maximum: return Span{std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::Divide:
      if (b.low <= 0) return std::nullopt;
      return over_corners(a, b, [](Wide x, Wide y) { return x / y; });
    case Op::Modulo:
      if (b.low <= 0) return std::nullopt;
      return Span{std::clamp(a.low, 1 - b.high, Wide{0}), std::clamp(a.high, Wide{0}, b.high - 1)};
    case Op::BitAnd:
      if (a.low < 0 && b.low < 0) return std::nullopt;
      return Span{0, a.low < 0 ? b.high : b.low < 0 ? a.high : std::min(a.high, b.high)};
    case Op::ShiftRight:
      if (a.low < 0 || b.low < 0 || b.high >= 64) return std::nullopt;
      return Span{a.low >> static_cast<int>(b.high), a.high >> static_cast<int>(b.low)};
    default: return std::nullopt;
  }
}

std::optional<Span> exact_result(Op op, const Fields& operands) {
  if (operands.size() == 1) return unary(op, span_of(operands[0]));
  if (operands.size() == 2) return binary(op, span_of(operands[0]), span_of(operands[1]));
  if (op != Op::Select) return std::nullopt;
  const Span a = span_of(operands[1]);
  const Span b = span_of(operands[2]);
  return Span{std::min(a.low, b.low), std::max(a.high, b.high)};
}

}  // namespace

Interval hull(Interval a, Interval b) {
  if (is_empty(a)) return b;
  if (is_empty(b)) return a;
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Interval interval_of(Op op, Type result, const Fields& operands) {
  const Interval range = range_of(result);
  const Type input = type_of(operands.back());
  if (!is_integer(input) && input != Type::Bool) return range;
  for (const Ref& operand : operands) {
    if (is_empty(node(operand).interval)) return {0, -1};
  }
  // A result that may wrap can be anything.
  const std::optional<Span> exact = exact_result(op, operands);
  if (!exact || exact->low < (is_unsigned(result) ? 0 : range.low) || exact->high > range.high) return range;
  return {static_cast<Index>(exact->low), static_cast<Index>(exact->high)};
}

bool lies_below(const Ref& x, Index end) {
  const Interval interval = node(x).interval;
  return is_empty(interval) || (interval.low >= 0 && interval.high < end);
}

}  // namespace fusevec::graph
