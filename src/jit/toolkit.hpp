#pragma once

// The CUDA Toolkit's shared libraries, which are opened at first use.

#include <string>
#include <string_view>

namespace fusevec::jit {

/// As `libnvrtc.so.13`, with the major version of the build's Toolkit.
std::string toolkit_file(std::string_view library);
/// A handle for `dlsym`, or null.
void* open_from_toolkit(const std::string& file);

}  // namespace fusevec::jit
