#pragma once

// What Function, For and Kernel share in becoming source.

#include <string>
#include <string_view>

#include "codegen/text_piece.hpp"
#include "graph/type.hpp"

namespace fusevec::codegen {

/// How users' text spells `type`; valid at global scope too.
std::string text_type(graph::Type type);

/// Defines `fv_text::scope::fusevec_body(parameters)`. The preamble's names and macros reach no other text.
/// Throws CompileError.
std::string define_text(std::string_view scope, const TextPiece& preamble, const TextPiece& body,
                        std::string_view result, std::string_view parameters);

}  // namespace fusevec::codegen
