#include "codegen/text_definition.hpp"

#include <fmt/core.h>

namespace fusevec::codegen {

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
                        std::string_view result, std::string_view parameters) {
  std::string undefines = check_piece(preamble);
  undefines += check_piece(body);
  // The head counts as the body's first line, where a clash with a parameter's name is then shown.
  // Running off the end of a function with a result would be undefined, so that gives zero.
  return fmt::format(
      "namespace fv_text::{} {{\n{}#line 1 \"{}\"\n"
      "FV_INLINE {} fusevec_body({}) {{\n{}{}}}\n}}\n#line 1 \"generated\"\n{}",
      scope, preamble.numbered(), body.file(), result, parameters, body.numbered(),
      result == "void" ? "" : "return {};", undefines);
}

}  // namespace fusevec::codegen
