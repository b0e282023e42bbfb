#pragma once

#include <string_view>

namespace fusevec::support {

/// Whether FUSEVEC_LOG asks for a line per compile and launch.
bool logging();

/// Writes one whole line to stderr, after the library's name.
void log(std::string_view message);

}  // namespace fusevec::support
