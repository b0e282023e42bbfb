#pragma once

#include "codegen/writer.hpp"

namespace fusevec::codegen {

/// The members by which the CPU sends results past the cache. See cpu_memory.cuh.
void write_streams(Writer& writer);

}  // namespace fusevec::codegen
