#include "graph/fault.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "fusevec/errors.hpp"
#include "graph/draft.hpp"

namespace fusevec::graph {
namespace {

// The rows of the operation table are numbered after these.
constexpr auto operation_names = std::to_array<std::string_view>({
    // clang-format off
    "an array operation", "full", "iota", "sequence", "linspace", "tabulate", "concat", "repeat", "tile",
    "merge", "uniform", "normal", "integers", "min", "max", "argmin", "argmax", "zip", "map", "dot", "gather",
    "filter", "partition", "unique_by_key", "reduce_by_key", "inclusive_scan_by_key", "exclusive_scan_by_key",
    "sort_by_key", "merge_by_key", "scatter", "scatter_reduce", "a call of CUDA text", "group_by", "inner_join", "left_join",
    "vjp",
    // clang-format on
});

std::string operation_name(Index code) {
  const auto number = static_cast<std::size_t>(code);
  if (number < operation_names.size()) return std::string(operation_names[number]);
  const std::size_t row = number - operation_names.size();
  return display_name(row < operation_table.size() ? operation_table[row].name : operation_names[0]);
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
  if (found != operation_names.end()) return found - operation_names.begin();
  const auto row = std::find_if(operation_table.begin(), operation_table.end(),
                                [&](const OperationInfo& each) { return each.name == name; });
  return row == operation_table.end() ? 0 : std::ssize(operation_names) + (row - operation_table.begin());
}

std::exception_ptr to_error(const Fault& fault) {
  const Index value = fault.value;
  constexpr Index limit_mask = (Index{1} << fault_limit_bits) - 1;
  const Index limit = static_cast<Index>(fault.code) & limit_mask;
  const std::string at = fault.position < 0 ? "" : fmt::format(" at position {}", fault.position);
  switch (static_cast<FaultKind>(fault.code >> fault_limit_bits)) {
    case FaultKind::None: break;
    case FaultKind::LengthMismatch:
      return error<ShapeError>(
          "{}: the arrays have lengths {} and {}, which must be equal; "
          "filter them by the same mask, or slice one to the other's length",
          operation_name(value >> fault_limit_bits), value & limit_mask, limit);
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
    case FaultKind::AxisIndex:
      return error<IndexError>(
          "selecting along an axis: index {}{} is out of range for its extent {}; an array or a Val of "
          "indices never counts from the end",
          value, at, limit);
    case FaultKind::NegativePower:
      return error<ValueError>("ipow: the exponent {}{} is negative; use pow for a fractional result", value,
                               at);
    case FaultKind::QuantileRange:
      return error<ValueError>("quantile: q is {}{}, which is not in [0, 1]; divide a percentage by 100",
                               std::bit_cast<double>(value), at);
    case FaultKind::TableFull:
      return error<InternalError>("a bug in fusevec: a hash table has overflowed{}; please report this", at);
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
