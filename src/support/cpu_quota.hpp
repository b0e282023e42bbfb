#pragma once

#include <filesystem>
#include <optional>

namespace fusevec::support {

/// How many processors' time, rounded up, the control groups of a process allow; nothing if they set no
/// limit. `process` is its folder in /proc.
std::optional<int> cpu_quota(const std::filesystem::path& process = "/proc/self");

}  // namespace fusevec::support
