#pragma once

#include <fmt/core.h>

#include <string_view>

namespace fusevec::support {

/// Throws the InternalError that stands for a bug in the library. `what` says which rule was broken.
[[noreturn]] void internal_error(std::string_view what);

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> otherwise, Arguments&&... arguments) {
  if (!holds) internal_error(fmt::format(otherwise, std::forward<Arguments>(arguments)...));
}

}  // namespace fusevec::support
