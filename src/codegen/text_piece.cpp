#include "codegen/text_piece.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>
#include <vector>

#include "support/hash.hpp"

namespace fusevec::codegen {
namespace {

constexpr auto npos = std::string_view::npos;

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

struct Place {
  const TextPiece* piece;
  int line;
};

// g++ and clang++ write "file:3:", NVRTC "file(3)" and, for where a template was used, "line 3 of file".
std::optional<Place> place_in(std::string_view diagnostic, std::span<const TextPiece> pieces) {
  for (const TextPiece& piece : pieces) {
    const std::string file = piece.file();
    const std::size_t at = diagnostic.find(file);
    if (at == npos) continue;
    const std::size_t before = diagnostic.substr(0, at).rfind("at line ");
    const std::string_view digits =
        diagnostic.substr(before != npos ? before + 8 : std::min(at + file.size() + 1, diagnostic.size()));
    int line = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), line).ec == std::errc{})
      return Place{&piece, line};
  }
  return std::nullopt;
}

bool is_error(const std::string& diagnostic) {
  return diagnostic.find("error: ") != npos || diagnostic.find("error #") != npos;
}

}  // namespace

std::string TextPiece::file() const { return fmt::format("{}-{:08x}", part, support::hash(text) >> 32); }

std::string TextPiece::numbered() const {
  // The blank line ends a last line that is continued with a backslash.
  return fmt::format("#line 1 \"{}\"\n{}\n\n", file(), text);
}

void TextPiece::fail(int line, std::string_view message) const {
  std::vector<std::string> lines = lines_of(text);
  while (!lines.empty() && lines.back().find_first_not_of(" \t\r") == npos) lines.pop_back();
  if (lines.empty()) lines.emplace_back();
  line = std::clamp(line, 1, static_cast<int>(lines.size()));
  throw CompileError(fmt::format("{}: error in line {} of the {}: {}\n{:5} | {}", owner, line, part, message,
                                 line, lines[line - 1]));
}

// Only the first error is shown, since later ones mostly follow from it.
void rethrow_with_user_lines(const CompileError& error, std::span<const TextPiece> pieces) {
  const std::vector<std::string> lines = lines_of(error.what());
  const auto first = std::find_if(lines.begin(), lines.end(), is_error);
  if (first == lines.end()) throw error;

  // An error in a template is placed where the user's text used it. g++ says that first, and others last.
  std::optional<Place> place = place_in(*first, pieces);
  for (auto line = first; !place && line != lines.begin();) place = place_in(*--line, pieces);
  for (auto line = first + 1; !place && line != lines.end() && !is_error(*line); ++line)
    place = place_in(*line, pieces);
  if (!place) throw error;

  std::string message = first->substr(first->find(": ", first->find("error")) + 2);
  for (const char* symptom :
       {"read-only location", "returns a const value", "modifiable lvalue", "written to is const"}) {
    if (message.find(symptom) == npos || place->piece->owner == "Function") continue;
    message += " (an array is read-only unless it is passed as fv::out(v))";
    break;
  }
  place->piece->fail(place->line, message);
}

}  // namespace fusevec::codegen
