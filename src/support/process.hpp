#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace fusevec::support {

/// The executable file that `name` stands for: itself if it has a slash, else the first on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Runs the file `command[0]`, without a shell, and waits. Its stdout and stderr go to the file `output`.
/// Gives the status as `waitpid` does, or 0 if the application has reaped it. Throws std::system_error.
int run_program(const std::vector<std::string>& command, const std::filesystem::path& input,
                const std::filesystem::path& output);

}  // namespace fusevec::support
