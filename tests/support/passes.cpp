#include "support/passes.hpp"

#include <sstream>

#include "plan/plan.hpp"
#include "runtime/request.hpp"

namespace fusevec::test {

graph::Signature signature_of(const detail::Fields& roots, std::span<const detail::Ref* const> destinations) {
  return runtime::Request(roots, destinations).walk().signature();
}

std::map<std::string, std::string> passes_of(const graph::Signature& signature, bool fuse) {
  std::string printout;
  plan::make_plan(signature, {}, {fuse}, &printout);
  std::map<std::string, std::string> passes;
  std::string* text = nullptr;
  std::istringstream lines(printout);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("== ")) {
      text = &passes[line.substr(3)];
    } else if (text != nullptr) {
      *text += line + '\n';
    }
  }
  return passes;
}

}  // namespace fusevec::test
