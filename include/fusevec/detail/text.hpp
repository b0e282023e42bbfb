#pragma once

// CUDA text without its C++ types.

#include <array>
#include <concepts>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fusevec/detail/ref.hpp"

namespace fusevec::detail {

struct TextParameter {
  Type type;
  bool span;
};

/// A checked Function.
struct FunctionText;
FUSEVEC_API std::shared_ptr<const FunctionText> make_function(std::vector<std::string> names,
                                                              std::span<const TextParameter> parameters,
                                                              Type result, std::string body,
                                                              std::string preamble);
/// Each argument has its parameter's type.
FUSEVEC_API Ref call_function(const std::shared_ptr<const FunctionText>& function, Fields arguments);

/// One argument of a launch: `output` if it is set, else `input` if that is, else the host number in `bytes`.
struct TextArgument {
  Type type = Type::Bool;
  Ref* output = nullptr;
  Ref input;
  std::array<unsigned char, 16> bytes{};
};

namespace types {

/// An integer of any type. One that an Index cannot hold is past every limit anyway.
struct Extent {
  template <class N>
  requires std::is_integral_v<N> || std::is_enum_v<N> Extent(N n) : value(static_cast<Index>(n)) {
    if (n > N{} && value < 0) value = std::numeric_limits<Index>::max();
  }

  Index value;
};

}  // namespace types

struct TextShape {
  std::array<Index, 3> grid;
  std::array<Index, 3> block;
  Index shared_bytes;
};

/// A checked For or Kernel, with the kernels that were compiled from it.
class LaunchText;
FUSEVEC_API std::shared_ptr<LaunchText> make_for(std::vector<std::string> names, std::string index,
                                                 std::string body, std::string preamble);
FUSEVEC_API std::shared_ptr<LaunchText> make_kernel(std::vector<std::string> names, std::string body,
                                                    std::string preamble);
FUSEVEC_API void launch_for(LaunchText& text, Index n, std::span<TextArgument> arguments);
FUSEVEC_API void launch_kernel(LaunchText& text, const TextShape& shape, std::span<TextArgument> arguments);

}  // namespace fusevec::detail
