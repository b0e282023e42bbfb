#pragma once

#include <cfenv>

namespace fusevec::support {

/// While one lives, this thread rounds to nearest, keeps subnormals and traps nothing.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    ::fegetmode(&callers_);
    ::fesetmode(FE_DFL_MODE);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { ::fesetmode(&callers_); }

 private:
  femode_t callers_;
};

}  // namespace fusevec::support
