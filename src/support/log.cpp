#include "support/log.hpp"

#include <cstdio>
#include <string>

#include "support/files.hpp"

namespace fusevec::support {

bool logging() {
  static const bool enabled = [] {
    const std::string value = environment("FUSEVEC_LOG");
    return !value.empty() && value != "0";
  }();
  return enabled;
}

void log(std::string_view message) {
  const std::string line = "fusevec: " + std::string(message) + '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace fusevec::support
