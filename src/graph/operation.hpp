#pragma once

#include <array>
#include <string_view>

#include "fusevec/detail/ref.hpp"

namespace fusevec::graph {

using detail::Op;

enum class ResultRule { Same, Bool, Other };

struct OperationInfo {
  std::string_view name;
  int operands;
  ResultRule result;
  int cost;
  std::string_view integer_code;
  std::string_view float_code;
};

inline constexpr std::array operation_table{
#define FUSEVEC_OPERATION(name, operands, result, cost, integer_code, float_code) \
  OperationInfo{#name, operands, ResultRule::result, cost, integer_code, float_code},
#include "fusevec/detail/operation_table.inc"
#undef FUSEVEC_OPERATION
};

constexpr const OperationInfo& info(Op op) { return operation_table[static_cast<std::size_t>(op)]; }

}  // namespace fusevec::graph
