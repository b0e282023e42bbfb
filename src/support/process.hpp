#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace fusevec::support {

/// Where programs are when PATH does not say.
inline constexpr const char* system_path = "/usr/bin:/bin";

/// The executable file that `name` stands for: itself if it has a slash, else the first on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Runs the file `command[0]`, without a shell, and waits. Its stdout and stderr go to the file `output`.
/// `settings` are NAME=VALUE, and take the place of those variables in its environment.
/// Gives the status as `waitpid` does, or 0 if the application has reaped it. Throws std::system_error.
int run_program(const std::vector<std::string>& command, const std::filesystem::path& input,
                const std::filesystem::path& output, const std::vector<std::string>& settings = {});

}  // namespace fusevec::support
