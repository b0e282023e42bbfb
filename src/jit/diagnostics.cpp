#include "jit/diagnostics.hpp"

#include <fmt/core.h>

#include <sstream>
#include <string>

#include "fusevec/errors.hpp"

namespace fusevec::jit {

void fail_to_compile(std::string_view name, std::string_view compiler, std::string_view output) {
  // Later errors mostly follow from the first.
  constexpr int most_lines = 24;
  constexpr std::size_t longest_line = 300;

  std::string message =
      fmt::format("{} did not compile with {}:", name.empty() ? "a kernel" : name, compiler);
  std::istringstream lines{std::string(output)};
  int count = 0;
  for (std::string line; count < most_lines && std::getline(lines, line);) {
    if (line.empty()) continue;
    message += '\n' + line.substr(0, longest_line);
    ++count;
  }
  throw CompileError(message);
}

}  // namespace fusevec::jit
