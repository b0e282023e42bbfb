#pragma once

// What host kernels depend on, found without starting a process.

#include <string>
#include <vector>

namespace fusevec::jit {

/// Bytes that differ wherever the compiler's idea of the native CPU, or the C library, could.
const std::string& machine_identity();

/// The flags that optimise for this very CPU.
std::vector<std::string> native_flags();

/// Loads libmvec for kernels to call. 0 without it, 1 with its first functions, 2 with glibc 2.35's.
int vector_math_level();

bool is_amd();
bool is_amd_before_zen_5();

}  // namespace fusevec::jit
