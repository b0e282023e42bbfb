#include "codegen/text_function.hpp"

#include <fmt/format.h>

#include <vector>

#include "codegen/text_definition.hpp"
#include "graph/fault.hpp"

namespace fusevec::codegen {
namespace {

constexpr const char* intrinsics_text =
#include "embedded/codegen/prelude/host_intrinsics.cuh.inc"
    ;
constexpr const char* host_text =
#include "embedded/codegen/prelude/text_host.cuh.inc"
    ;
constexpr const char* types_text =
#include "embedded/codegen/prelude/text_types.cuh.inc"
    ;
constexpr const char* math_text =
#include "embedded/codegen/prelude/text_math.cuh.inc"
    ;
constexpr const char* std_text =
#include "embedded/codegen/prelude/text_std.cuh.inc"
    ;
constexpr const char* atomics_text =
#include "embedded/codegen/prelude/text_atomics.cuh.inc"
    ;

TextPiece preamble_of(const graph::TextFunction& function) {
  return {"Function", "preamble", function.preamble};
}
TextPiece body_of(const graph::TextFunction& function) { return {"Function", "body", function.body}; }

// Kernels store these types as plain bits, and text sees them with their operators.
bool has_two_forms(graph::Type type) { return graph::is_half(type) || graph::is_complex(type); }

std::string stored_type(graph::Type type) {
  return has_two_forms(type) ? fmt::format("::fv::{}", graph::info(type).code) : text_type(type);
}

std::string recast(graph::Type type, const std::string& to, const std::string& value) {
  return has_two_forms(type) ? fmt::format("::fv::bit_cast<{}>({})", to, value) : value;
}

}  // namespace

std::string text_prelude() {
  return fmt::format("#define FV_SPAN_FAULT {}ULL\n", graph::fault_code(graph::FaultKind::SpanIndex)) +
         intrinsics_text + host_text + types_text + text_constants() + math_text + std_text + atomics_text;
}

std::string define_function(const graph::TextFunction& function, std::string_view name) {
  std::vector<TextVariable> seen;
  std::vector<std::string> stored, arguments;
  for (const auto& [parameter, type, span] : function.parameters) {
    const std::string own = fmt::format("a{}", arguments.size());
    const auto passed = [is_span = span](const std::string& element) {
      return is_span ? fmt::format("::fv::Span<const {}>", element) : element;
    };
    seen.push_back({passed(text_type(type)), parameter});
    stored.push_back(passed(stored_type(type)) + " " + own);
    arguments.push_back(span ? fmt::format("{}.reinterpret<const {}>()", own, text_type(type))
                             : recast(type, text_type(type), own));
  }
  const std::string result = stored_type(function.result);
  const std::string call = fmt::format("fv_text::{}::fusevec_body({})", name, fmt::join(arguments, ", "));
  return define_text(name, preamble_of(function), body_of(function), text_type(function.result), seen) +
         fmt::format("FV_INLINE {} {}({}) {{ return {}; }}\n", result, name, fmt::join(stored, ", "),
                     recast(function.result, result, call));
}

void rethrow_with_user_lines(const CompileError& error,
                             std::span<const graph::TextFunction* const> functions) {
  std::vector<TextPiece> pieces;
  for (const graph::TextFunction* function : functions) {
    pieces.push_back(preamble_of(*function));
    pieces.push_back(body_of(*function));
  }
  rethrow_with_user_lines(error, pieces);
}

}  // namespace fusevec::codegen
