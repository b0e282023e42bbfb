#include "ops/text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fusevec/detail/text.hpp"
#include "fusevec/errors.hpp"
#include "graph/build.hpp"
#include "graph/text_function.hpp"
#include "ops/shapes.hpp"

namespace fusevec::ops {
namespace {

// So that a launch's arguments stay within CUDA's 4,096 bytes.
constexpr std::size_t max_parameters = 128;

constexpr std::string_view taken_names =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t class "
    "compl const const_cast constexpr continue decltype default delete do double dynamic_cast else enum "
    "explicit export extern false float for friend goto if inline int long mutable namespace new noexcept "
    "not not_eq nullptr operator or or_eq private protected public register reinterpret_cast return short "
    "signed sizeof static static_assert static_cast struct switch template this thread_local throw true "
    "try typedef typeid typename union unsigned using virtual void volatile wchar_t while xor xor_eq "
    "threadIdx blockIdx blockDim gridDim warpSize ";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_identifier(const std::string& name) {
  return !name.empty() && !is_digit(name[0]) && std::all_of(name.begin(), name.end(), [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
           is_digit(letter);
  });
}

}  // namespace

void check_parameter_names(std::string_view operation, std::span<const std::string> names) {
  if (names.size() > max_parameters) {
    throw ValueError(
        fmt::format("{}: {} parameters are past the limit of {}; pass several numbers as one array",
                    operation, names.size(), max_parameters));
  }
  for (const std::string& name : names) {
    const auto refuse = [&](const char* why) {
      throw ValueError(fmt::format("{}: the name \"{}\" {}", operation, name, why));
    };
    if (!is_identifier(name))
      refuse("is not an identifier; use letters, digits and _, and start with a letter");
    if (name.starts_with("__") || taken_names.find(' ' + name + ' ') != std::string_view::npos) {
      refuse("is reserved in CUDA C++; choose another");
    }
    if (std::count(names.begin(), names.end(), name) > 1)
      refuse("is given twice; name each parameter differently");
  }
}

}  // namespace fusevec::ops

namespace fusevec::detail {

struct FunctionText : graph::TextFunction {};

std::shared_ptr<const FunctionText> make_function(std::vector<std::string> names,
                                                  std::span<const TextParameter> parameters, Type result,
                                                  std::string body, std::string preamble) {
  if (names.size() != parameters.size()) {
    throw ValueError(fmt::format(
        "Function: the signature has {} parameters, but there are {} names; give one name for each",
        parameters.size(), names.size()));
  }
  ops::check_parameter_names("Function", names);
  FunctionText function{{.result = result, .body = std::move(body), .preamble = std::move(preamble)}};
  for (std::size_t i = 0; i < names.size(); ++i) {
    function.parameters.push_back({std::move(names[i]), parameters[i].type, parameters[i].span});
  }
  return std::make_shared<const FunctionText>(std::move(function));
}

Ref call_function(const std::shared_ptr<const FunctionText>& function, Fields arguments) {
  // A span is a whole array, whatever its shape.
  Fields each = arguments;
  for (std::size_t k = 0; k < each.size(); ++k) {
    if (function->parameters[k].span) each[k] = graph::bool_literal(false);
  }
  ops::broadcast_shapes(each, "a call of CUDA text");
  for (std::size_t k = 0; k < each.size(); ++k) {
    if (!function->parameters[k].span) arguments[k] = std::move(each[k]);
  }
  return graph::make_call(function, std::move(arguments));
}

}  // namespace fusevec::detail
