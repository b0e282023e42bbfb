#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "codegen/text_piece.hpp"

namespace fusevec::codegen {
namespace {

struct Token {
  std::string_view text;
  int line;
};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_word(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         is_digit(letter);
}

// The length of the comment, literal, word or single character that `rest` starts with; 0 if it has no end.
std::size_t token_length(std::string_view rest) {
  const auto through = [&](const std::string& end, std::size_t from) {
    const std::size_t at = rest.find(end, from);
    return at == std::string_view::npos ? 0 : at + end.size();
  };
  if (rest.starts_with("//")) return std::min(rest.find('\n'), rest.size());
  if (rest.starts_with("/*")) return through("*/", 2);
  if (rest.starts_with("R\"")) return through(fmt::format("){}\"", rest.substr(2, rest.find('(') - 2)), 2);
  std::size_t length = 1;
  if (rest[0] == '"' || rest[0] == '\'') {
    for (; length < rest.size() && rest[length] != '\n'; length += rest[length] == '\\' ? 2 : 1) {
      if (rest[length] == rest[0]) return length + 1;
    }
    return 0;
  }
  while (is_word(rest[0]) && length < rest.size() &&
         (is_word(rest[length]) || (is_digit(rest[0]) && rest[length] == '\''))) {
    ++length;
  }
  return length;
}

std::vector<Token> tokens_of(const TextPiece& piece) {
  std::vector<Token> tokens;
  int line = 1;
  for (std::string_view rest = piece.text; !rest.empty();) {
    const std::string_view text = rest.substr(0, token_length(rest));
    if (text.empty()) piece.fail(line, "this comment or literal is never closed");
    if (std::count(text.begin(), text.end(), '\0') != 0)
      piece.fail(line, "remove the NUL character from this line");
    const bool blank =
        text.starts_with("//") || text.starts_with("/*") || static_cast<unsigned char>(text[0]) <= ' ';
    if (!blank) tokens.push_back({text, line});
    line += static_cast<int>(std::count(text.begin(), text.end(), '\n'));
    rest.remove_prefix(text.size());
  }
  return tokens;
}

// A compiler would notice a missing brace only in the generated code after the piece.
void check_braces(const TextPiece& piece, const std::vector<Token>& tokens) {
  std::vector<int> open;
  for (const Token& token : tokens) {
    if (token.text == "{") open.push_back(token.line);
    if (token.text != "}") continue;
    if (open.empty()) piece.fail(token.line, "this '}' closes no '{'");
    open.pop_back();
  }
  if (!open.empty()) piece.fail(open.back(), "expected '}' to close this '{'");
}

bool needs_block(std::string_view word) {
  for (const char* name : {"threadIdx", "blockIdx", "blockDim", "gridDim", "__shared__", "__activemask"}) {
    if (word == name) return true;
  }
  return word.starts_with("__sync") || (word.starts_with("__") && word.ends_with("_sync"));
}

}  // namespace

std::set<std::string_view> check_piece(const TextPiece& piece) {
  const std::vector<Token> tokens = tokens_of(piece);
  const auto text_at = [&](std::size_t i) { return i < tokens.size() ? tokens[i].text : ""; };
  std::set<std::string_view> macros;
  bool conditional = false, returns = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto [word, line] = tokens[i];
    const std::string_view directive = word == "#" ? text_at(i + 1) : "";
    if (directive == "include") {
      piece.fail(line,
                 "text is compiled without headers: remove the #include, and put helpers in the preamble");
    }
    if (directive == "define") macros.insert(text_at(i + 2));
    if (word == "extern" && text_at(i + 1) == "__shared__") {
      piece.fail(line, "in place of extern __shared__, write T* memory = fv::dynamic_shared<T>()");
    }
    if (piece.owner != "Kernel" &&
        (needs_block(word) || (word == "dynamic_shared" && text_at(i + 1) == "<"))) {
      piece.fail(line,
                 fmt::format("a {} has no blocks or warps, so no {}: use an fv::Kernel", piece.owner, word));
    }
    conditional = conditional || directive.starts_with("if");
    returns = returns || word == "return";
  }
  if (!conditional) check_braces(piece, tokens);
  if (piece.owner == "Function" && piece.part == "body" && !returns) {
    piece.fail(tokens.empty() ? 1 : tokens.back().line,
               "there is no return statement; give the result with one");
  }
  return macros;
}

}  // namespace fusevec::codegen
