#include "support/internal_error.hpp"

#include <fmt/core.h>

#include "fusevec/errors.hpp"

namespace fusevec::support {

void internal_error(std::string_view what) {
  throw InternalError(
      fmt::format("a bug in fusevec: {}; please report this, with the expression that led to it", what));
}

}  // namespace fusevec::support
