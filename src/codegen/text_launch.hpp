#pragma once

// The source of a For or a Kernel.
//
// Its one parameter is a struct of the fault channel, the count of a For, and then each argument at the next
// multiple of 8 bytes.

#include <span>
#include <string>
#include <vector>

#include "fusevec/errors.hpp"
#include "graph/type.hpp"

namespace fusevec::codegen {

struct LaunchText {
  std::vector<std::string> names;
  std::string index;  ///< Empty in a Kernel.
  std::string body;
  std::string preamble;

  bool operator==(const LaunchText&) const = default;
  const char* owner() const { return index.empty() ? "Kernel" : "For"; }
};

enum class Passing : std::uint8_t {
  Number,  ///< Its bytes.
  Value,   ///< Its address.
  Span,    ///< Its address, its length, and the address of a length that replaces that one, or null.
  Output,  ///< As Span, but writable.
};

struct LaunchParameter {
  graph::Type type;
  Passing passing;

  bool operator==(const LaunchParameter&) const = default;
};

/// A For's threads per block, on CUDA.
inline constexpr int for_block_size = 256;

/// CUDA source for blocks of up to `max_threads`; or, for a For with `max_threads` zero, a CPU entry point.
std::string launch_source(const LaunchText& text, std::span<const LaunchParameter> parameters,
                          int max_threads);

[[noreturn]] void rethrow_with_user_lines(const CompileError& error, const LaunchText& text);

}  // namespace fusevec::codegen
