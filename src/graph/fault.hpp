#pragma once

#include <cstdint>
#include <exception>

#include "fusevec/detail/ref.hpp"

namespace fusevec::graph {

/// What a kernel found wrong. Each has one message, which names the fault's value and limit.
enum class FaultKind : std::uint16_t {
  None,
  LengthMismatch,  ///< value, limit: the two lengths
  SpanIndex,       ///< value: the index into a span of CUDA text; limit: its length
};

/// A fault's code is its kind above a limit in [0, 2^49), and zero for none.
inline constexpr int fault_limit_bits = 49;

constexpr std::uint64_t fault_code(FaultKind kind) {
  return static_cast<std::uint64_t>(kind) << fault_limit_bits;
}

struct Fault {
  std::uint64_t code = 0;
  Index value = 0;
  Index position = -1;  ///< Of the element that the kernel was computing; -1 for a single value.
};

/// The error that users get for `fault`.
std::exception_ptr to_error(const Fault& fault);

}  // namespace fusevec::graph
