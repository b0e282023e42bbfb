#pragma once

#include <cstdlib>
#include <string>

#include "support/files.hpp"

namespace fusevec::test {

/// Sets an environment variable while it lives.
class Setting {
 public:
  Setting(const char* name, const std::string& value) : name_(name), old_(support::environment(name)) {
    ::setenv(name, value.c_str(), 1);
  }
  ~Setting() { old_.empty() ? ::unsetenv(name_) : ::setenv(name_, old_.c_str(), 1); }

 private:
  const char* name_;
  std::string old_;
};

}  // namespace fusevec::test
