#pragma once

// What Function, For and Kernel share in becoming source.

#include <span>
#include <string>
#include <string_view>

#include "codegen/text_piece.hpp"
#include "graph/type.hpp"

namespace fusevec::codegen {

/// Defines `M_PI` and its kin. It may be repeated, to restore those that a user's text has redefined.
std::string text_constants();

/// How users' text spells `type`; valid at global scope too.
std::string text_type(graph::Type type);

struct TextVariable {
  std::string type, name;
};

/// Defines `fv_text::scope::fusevec_body(parameters)`. The preamble's names and macros reach no other text.
/// Throws CompileError.
std::string define_text(std::string_view scope, const TextPiece& preamble, const TextPiece& body,
                        std::string_view result, std::span<const TextVariable> parameters);

}  // namespace fusevec::codegen
