#pragma once

#include <cstdint>
#include <exception>
#include <string_view>

#include "fusevec/detail/ref.hpp"

namespace fusevec::graph {

/// What a kernel found wrong. Each has one message, which names the fault's value and limit.
enum class FaultKind : std::uint16_t {
  None,
  LengthMismatch,  ///< value, limit: the two lengths. The value's high bits are an operation_code
  SpanIndex,       ///< value: the index into a span of CUDA text; limit: its length
  ReadIndex,       ///< value: the index; limit: the array's length
  ScatterIndex,    ///< value: the index; limit: the base's length
  BinIndex,        ///< value: the index; limit: the number of bins
  RowIndex,        ///< value: the row; limit: the number of rows
  BadLength,       ///< value: a length outside [0, 2^48]; limit: an operation_code
  RepeatCount,     ///< value: a count outside [0, 2^48]
  SliceEnd,        ///< value: the end; limit: the array's length
  SliceBegin,      ///< value: the beginning; limit: the end
  WriteEnd,        ///< value: where the written elements end; limit: the destination's length
  RowWidth,        ///< value: the width; limit: the array's length
  NoOffsets,       ///< CSR offsets with no element
  OffsetRange,     ///< value: the offset; limit: the array's length
  OffsetFalls,     ///< value: the offset; limit: the one before it
  EmptyExtreme,    ///< limit: an operation_code
  CastRange,       ///< value: the integer, or the bits of a double; limit: a cast_code
  LoopSteps,       ///< value: max_steps
  RandomRange,     ///< limit: an operation_code
  AxisIndex,       ///< value: the index; limit: the axis's extent
  NegativePower,   ///< value: the exponent
  QuantileRange,   ///< value: the bits of a double
  TableFull,       ///< An Insert has found no cell
};

/// A fault's code is its kind above a limit in [0, 2^49), and zero for none.
inline constexpr int fault_limit_bits = 49;

constexpr std::uint64_t fault_code(FaultKind kind) {
  return static_cast<std::uint64_t>(kind) << fault_limit_bits;
}

/// Stands for an operation's name, in a fault that several operations share.
Index operation_code(std::string_view name);

constexpr Index cast_code(detail::Type from, detail::Type to) {
  return static_cast<Index>(from) << 8 | static_cast<Index>(to);
}

struct Fault {
  std::uint64_t code = 0;
  Index value = 0;
  Index position = -1;  ///< Of the element that the kernel was computing; -1 for a single value.
};

/// The error that users get for `fault`.
std::exception_ptr to_error(const Fault& fault);

}  // namespace fusevec::graph
