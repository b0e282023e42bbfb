#include "codegen/text_definition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace fusevec::codegen {

std::string text_constants() {
  return
#include "embedded/codegen/prelude/text_constants.cuh.inc"
      ;
}

std::string text_type(graph::Type type) {
  switch (type) {
    case graph::Type::Bool: return "bool";
    case graph::Type::F16: return "::fv::half";
    case graph::Type::BF16: return "::fv::bfloat16";
    case graph::Type::C64: return "::fv_text::std::complex<float>";
    case graph::Type::C128: return "::fv_text::std::complex<double>";
    default: return fmt::format("::fv::{}", graph::info(type).code);
  }
}

std::string define_text(std::string_view scope, const TextPiece& preamble, const TextPiece& body,
                        std::string_view result, std::span<const TextVariable> parameters) {
  std::set<std::string_view> macros = check_piece(preamble);
  // A type that a macro such as `u32` or `Index` could change is named before the preamble.
  std::string aliases;
  auto protect = [&, count = 0](std::string_view type) mutable {
    const auto occurs = [type](std::string_view macro) { return type.find(macro) != std::string_view::npos; };
    if (std::none_of(macros.begin(), macros.end(), occurs)) return std::string(type);
    aliases += fmt::format("using fusevec_type_{} = {};\n", count, type);
    return fmt::format("fusevec_type_{}", count++);
  };
  const std::string returned = protect(result);
  std::vector<std::string> declarations;
  for (const auto& [type, name] : parameters) declarations.push_back(protect(type) + " " + name);

  macros.merge(check_piece(body));
  std::string undefines;
  for (const std::string_view macro : macros) {
    // Portable code defines `__device__` and its kin where they are missing, and later code needs them.
    if (!macro.starts_with("__")) undefines += fmt::format("#undef {}\n", macro);
  }
  if (!undefines.empty()) undefines += text_constants();
  // The head counts as the body's first line, where a clash with a parameter's name is then shown.
  // Running off the end of a function with a result would be undefined, so that gives zero.
  return fmt::format(
      "namespace fv_text::{} {{\n{}{}#line 1 \"{}\"\n"
      "FV_INLINE {} fusevec_body({}) {{\n{}{}}}\n}}\n#line 1 \"generated\"\n{}",
      scope, aliases, preamble.numbered(), body.file(), returned, fmt::join(declarations, ", "),
      body.numbered(), result == "void" ? "" : "return {};", undefines);
}

}  // namespace fusevec::codegen
