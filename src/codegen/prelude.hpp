#pragma once

#include <string>

namespace fusevec::codegen {

/// The scalar types and operations that all generated source starts with.
std::string prelude();

}  // namespace fusevec::codegen
