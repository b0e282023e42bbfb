#pragma once

// A piece of a user's text: what it may hold, how it enters a source, and how errors point back into it.

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "fusevec/errors.hpp"

namespace fusevec::codegen {

struct TextPiece {
  std::string_view owner;  ///< "Function", "For" or "Kernel".
  std::string_view part;   ///< "body" or "preamble".
  std::string_view text;

  /// What compilers call it in their messages.
  std::string file() const;
  /// The text, numbered from line 1. Errors just after it are shown at its last line.
  std::string numbered() const;
  /// Throws a CompileError that shows `line`.
  [[noreturn]] void fail(int line, std::string_view message) const;
};

/// Refuses what only some devices would compile, and what would spill into the source around the piece.
/// Gives the names of its macros.
std::set<std::string_view> check_piece(const TextPiece& piece);

/// Throws a CompileError that shows the line of `pieces` which `error` is about, else `error` itself.
[[noreturn]] void rethrow_with_user_lines(const CompileError& error, std::span<const TextPiece> pieces);

}  // namespace fusevec::codegen
