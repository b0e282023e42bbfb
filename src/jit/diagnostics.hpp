#pragma once

#include <string_view>

namespace fusevec::jit {

/// Throws the CompileError for kernel `name`, with the start of what `compiler` printed.
[[noreturn]] void fail_to_compile(std::string_view name, std::string_view compiler, std::string_view output);

}  // namespace fusevec::jit
