#include "graph/fault.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "fusevec/errors.hpp"
#include "graph/type.hpp"

namespace fusevec::graph {
namespace {

constexpr std::array<std::string_view, 17> operation_names{
    // clang-format off
    "an array operation", "full", "iota", "sequence", "linspace", "tabulate", "concat", "repeat", "tile",
    "merge", "uniform", "normal", "integers", "min", "max", "argmin", "argmax",
    // clang-format on
};

std::string_view operation_name(Index code) {
  return operation_names[static_cast<std::size_t>(code) < operation_names.size() ? code : 0];
}

std::string cast_message(Index value, Index code, const std::string& at) {
  const auto from = static_cast<Type>((code >> 8) % std::ssize(type_table));
  const auto to = static_cast<Type>((code & 255) % std::ssize(type_table));
  std::string number = fmt::format("{}", value);
  if (from == Type::U64) number = fmt::format("{}", static_cast<std::uint64_t>(value));
  if (from == Type::F64) number = fmt::format("{}", std::bit_cast<double>(value));
  if (from == Type::F32) number = fmt::format("{}", static_cast<float>(std::bit_cast<double>(value)));
  return fmt::format(
      "checked_cast: the value {}{} does not fit in {}; clamp it first, or cast to a wider type", number, at,
      info(to).name);
}

template <class ErrorType, class... Values>
std::exception_ptr error(fmt::format_string<Values...> text, Values&&... values) {
  return std::make_exception_ptr(ErrorType(fmt::format(text, std::forward<Values>(values)...)));
}

}  // namespace

Index operation_code(std::string_view name) {
  const auto found = std::find(operation_names.begin(), operation_names.end(), name);
  return found == operation_names.end() ? 0 : found - operation_names.begin();
}

std::exception_ptr to_error(const Fault& fault) {
  const Index value = fault.value;
  const auto limit = static_cast<Index>(fault.code & ((std::uint64_t{1} << fault_limit_bits) - 1));
  const std::string at = fault.position < 0 ? "" : fmt::format(" at position {}", fault.position);
  switch (static_cast<FaultKind>(fault.code >> fault_limit_bits)) {
    case FaultKind::None: break;
    case FaultKind::LengthMismatch:
      return error<ShapeError>(
          "an operation's arrays have lengths {} and {}, which must be equal; "
          "filter them by the same mask, or slice one to the other's length",
          value, limit);
    case FaultKind::SpanIndex:
      return error<IndexError>(
          "CUDA text: index {}{} is out of range for a span of length {}; compare it with size() first",
          value, at, limit);
    case FaultKind::ReadIndex:
      return error<IndexError>(
          "gather, x[i]: index {}{} is out of range for an array of length {}; "
          "clamp it, or guard the read with where",
          value, at, limit);
    case FaultKind::ScatterIndex:
      return error<IndexError>(
          "scatter: index {}{} is out of range for an array of length {}; pass a mask that leaves it out",
          value, at, limit);
    case FaultKind::BinIndex:
      return error<IndexError>(
          "bincount: index {}{} is out of range for {} bins; ask for more bins, or filter the indices", value,
          at, limit);
    case FaultKind::RowIndex:
      return error<IndexError>("row: index {} is out of range for a matrix of {} rows; rows count from 0",
                               value, limit);
    case FaultKind::BadLength:
      if (value < 0) {
        return error<ShapeError>("{}: the length {} is negative; pass zero or more", operation_name(limit),
                                 value);
      }
      return error<ValueError>("{}: the length {} is past the limit of 2^48 elements; work in smaller pieces",
                               operation_name(limit), value);
    case FaultKind::RepeatCount:
      if (value < 0)
        return error<ShapeError>("repeat: the count {}{} is negative; pass zero or more", value, at);
      return error<ValueError>(
          "repeat: the count {}{} is past the limit of 2^48 elements; work in smaller pieces", value, at);
    case FaultKind::SliceEnd:
      return error<ShapeError>(
          "slice: the end {} is outside an array of length {}; slices never clamp, so keep it in [0, length]",
          value, limit);
    case FaultKind::SliceBegin:
      return error<ShapeError>(
          "slice: begin is {} and end is {}; slices never clamp, so keep 0 <= begin <= end", value, limit);
    case FaultKind::WriteEnd:
      return error<ShapeError>(
          "write: the values end at {}, past a vector of length {}; slice them, or use concat to grow it",
          value, limit);
    case FaultKind::RowWidth:
      return error<ShapeError>(
          "matrix or segments: rows of width {} cannot make up an array of length {}; "
          "pass a positive width that divides the length",
          value, limit);
    case FaultKind::NoOffsets:
      return error<ShapeError>("segments: there are 0 offsets; pass one more than the number of segments");
    case FaultKind::OffsetRange:
      return error<ShapeError>(
          "segments: the offset {}{} is outside an array of length {}; keep offsets in [0, length]", value,
          at, limit);
    case FaultKind::OffsetFalls:
      return error<ShapeError>(
          "segments: the offsets fall from {} to {}{}; each must be at least the one before", limit, value,
          at);
    case FaultKind::EmptyExtreme:
      return error<ValueError>("{}: the array is empty; test its length first, or use reduce with an init",
                               operation_name(limit));
    case FaultKind::CastRange: return std::make_exception_ptr(ValueError(cast_message(value, limit, at)));
    case FaultKind::LoopSteps:
      return error<ValueError>(
          "while_loop: the condition still holds{} after {} steps, the limit that max_steps sets; check the "
          "condition, or raise max_steps",
          at, value);
    case FaultKind::RandomRange:
      return error<ValueError>(
          "{}: a parameter computed on the device is out of range; "
          "pass finite values with low < high, or a stddev of zero or more",
          operation_name(limit));
  }
  return error<DeviceError>("a kernel reported the unknown fault {}; look for stray writes in CUDA text",
                            fault.code);
}

}  // namespace fusevec::graph
