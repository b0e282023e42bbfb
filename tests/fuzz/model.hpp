#pragma once

// The host's naive account of every element type. It is no template, as a long double holds any number.

#include <string>
#include <string_view>
#include <vector>

namespace fuzz {

using Number = long double;

/// Bits, so that a set of families is their sum.
enum Family : unsigned { Bool = 1, Signed = 2, Unsigned = 4, Float = 8, Complex = 16, Record = 32 };
inline constexpr unsigned integers = Signed | Unsigned;
inline constexpr unsigned reals = integers | Float;
inline constexpr unsigned ordered = reals | Bool | Record;
inline constexpr unsigned numbers = reals | Bool | Complex;
inline constexpr unsigned everything = ordered | Complex;

struct Element {
  std::string_view name;
  Family family;
  int bits;                 ///< Of a number, or of each part of a complex one.
  Number (*round)(Number);  ///< Null unless it is made of floats.

  bool in(unsigned families) const { return (family & families) != 0; }
};

/// One element. Only complex numbers and records use `second`.
struct Cell {
  Number first = 0;
  Number second = 0;
  bool fault = false;
};
using Cells = std::vector<Cell>;

enum class Binary {
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  Minimum,
  Maximum,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight
};
/// FloatSum is for `Builder::addends`. The model does not round it, so that each result is rounded once.
enum class Combiner { Maximum, Earlier, Later, Add, Xor, AddAndOne, FloatSum };
enum class Sorter { Ascending, Descending, Halved };

Number wrapped(const Element& element, __int128 value);
Number converted(const Element& from, const Element& to, Number value);
Cell computed(const Element& element, Binary op, const Cell& a, const Cell& b);
/// Only an operator that uses both operands is sure to report their faults.
Cell combined(const Element& element, Combiner op, const Cell& earlier, const Cell& later);
bool before(Sorter order, const Cell& a, const Cell& b);
/// As ==.
bool equal(const Cell& a, const Cell& b);
/// Bit for bit, except that all NaNs are alike.
bool identical(const Cell& a, const Cell& b);
bool any_fault(const Cells& cells);

std::string text(const Element& element, const Cell& cell);
std::string text(Combiner op);
std::string text(Sorter order);

}  // namespace fuzz
