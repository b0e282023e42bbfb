#include "model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace fuzz {
namespace {

using Wide = __int128;

Wide integer_result(Binary op, Wide a, Wide b, int bits) {
  const bool shifts_out = b < 0 || b >= bits;
  switch (op) {
    case Binary::Add: return a + b;
    case Binary::Subtract: return a - b;
    case Binary::Multiply: return static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
    case Binary::Divide: return b == 0 ? 0 : a / b;
    case Binary::Modulo: return b == 0 ? a : a % b;
    case Binary::Minimum: return std::min(a, b);
    case Binary::Maximum: return std::max(a, b);
    case Binary::And: return a & b;
    case Binary::Or: return a | b;
    case Binary::Xor: return a ^ b;
    case Binary::ShiftLeft: return shifts_out ? 0 : static_cast<std::uint64_t>(a) << static_cast<int>(b);
    case Binary::ShiftRight: return shifts_out ? -Wide{a < 0} : a >> static_cast<int>(b);
  }
  return 0;
}

double float_result(Binary op, double a, double b) {
  switch (op) {
    case Binary::Add: return a + b;
    case Binary::Subtract: return a - b;
    case Binary::Multiply: return a * b;
    case Binary::Divide: return a / b;
    case Binary::Modulo: return std::fmod(a, b);
    default: break;
  }
  if (std::isnan(a) || std::isnan(b)) return std::nan("");
  const bool a_is_lower = a < b || (a == b && std::signbit(a));
  return a_is_lower == (op == Binary::Minimum) ? a : b;
}

bool number_before(Sorter order, Number a, Number b) {
  if (std::isnan(a) || std::isnan(b)) return !std::isnan(a);
  if (order == Sorter::Halved) return std::floor(a / 2) < std::floor(b / 2);
  return order == Sorter::Ascending ? a < b : b < a;
}

bool same_number(Number a, Number b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace

Number wrapped(const Element& element, Wide value) {
  const Wide count = Wide{1} << element.bits;
  value &= count - 1;
  return static_cast<Number>(element.family == Signed && value >= count / 2 ? value - count : value);
}

Number converted(const Element& from, const Element& to, Number value) {
  if (to.family == Bool) return value != 0 ? 1 : 0;
  if (to.round != nullptr) return to.round(value);
  if (from.family != Float) return wrapped(to, static_cast<Wide>(value));
  if (std::isnan(value)) return 0;
  const Number end = std::ldexp(1.0L, to.family == Signed ? to.bits - 1 : to.bits);
  return wrapped(to, static_cast<Wide>(std::clamp(value, to.family == Signed ? -end : 0, end - 1)));
}

Cell computed(const Element& element, Binary op, const Cell& a, const Cell& b) {
  const bool fault = a.fault || b.fault;
  if (element.round == nullptr) {
    const Wide result =
        integer_result(op, static_cast<Wide>(a.first), static_cast<Wide>(b.first), element.bits);
    return {wrapped(element, result), 0, fault};
  }
  const auto part = [&](Binary step, Number x, Number y) {
    return element.round(float_result(step, static_cast<double>(x), static_cast<double>(y)));
  };
  if (element.family == Float) return {part(op, a.first, b.first), 0, fault};
  if (op != Binary::Multiply) return {part(op, a.first, b.first), part(op, a.second, b.second), fault};
  return {part(Binary::Subtract, part(op, a.first, b.first), part(op, a.second, b.second)),
          part(Binary::Add, part(op, a.first, b.second), part(op, a.second, b.first)), fault};
}

Cell combined(const Element& element, Combiner op, const Cell& earlier, const Cell& later) {
  switch (op) {
    case Combiner::Earlier: return {earlier.first, earlier.second};
    case Combiner::Later: return {later.first, later.second};
    case Combiner::Add: return computed(element, Binary::Add, earlier, later);
    case Combiner::Xor: return computed(element, Binary::Xor, earlier, later);
    case Combiner::AddAndOne:
      return computed(element, Binary::Add, computed(element, Binary::Add, earlier, later), {1});
    case Combiner::FloatSum: return {earlier.first + later.first, 0, earlier.fault || later.fault};
    case Combiner::Maximum: break;
  }
  if (element.family != Record) return computed(element, Binary::Maximum, earlier, later);
  return combined(element, before(Sorter::Ascending, earlier, later) ? Combiner::Later : Combiner::Earlier,
                  earlier, later);
}

bool before(Sorter order, const Cell& a, const Cell& b) {
  if (number_before(order, a.first, b.first)) return true;
  return !number_before(order, b.first, a.first) && number_before(order, a.second, b.second);
}

bool equal(const Cell& a, const Cell& b) { return a.first == b.first && a.second == b.second; }
bool identical(const Cell& a, const Cell& b) {
  return same_number(a.first, b.first) && same_number(a.second, b.second);
}

bool any_fault(const Cells& cells) {
  return std::any_of(cells.begin(), cells.end(), [](const Cell& cell) { return cell.fault; });
}

std::string text(const Element& element, const Cell& cell) {
  const auto number = [&](Number value) {
    return element.round != nullptr ? fmt::format("{}", static_cast<double>(value))
                                    : fmt::format("{:.0f}", value);
  };
  if (!element.in(Complex | Record)) return number(cell.first);
  return fmt::format("{{{}, {}}}", number(cell.first), number(cell.second));
}

std::string text(Combiner op) {
  constexpr std::array bodies{"maximum(a, b)", "a", "b", "a + b", "a ^ b", "a + b + 1", "a + b"};
  return fmt::format("[](auto a, auto b) {{ return {}; }}", bodies.at(static_cast<std::size_t>(op)));
}

std::string text(Sorter order) {
  constexpr std::array bodies{"a < b", "a > b", "a >> 1 < b >> 1"};
  return fmt::format("[](auto a, auto b) {{ return {}; }}", bodies.at(static_cast<std::size_t>(order)));
}

}  // namespace fuzz
