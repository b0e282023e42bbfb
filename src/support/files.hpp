#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace fusevec::support {

/// The value of an environment variable, empty if it is not set.
std::string environment(const char* name);

std::optional<std::string> read_file(const std::filesystem::path& path);
/// Makes a new file that only this user can read. On failure it leaves none, and `errno` says why.
[[nodiscard]] bool write_new_file(const std::filesystem::path& path, std::string_view bytes);

/// A private folder under TMPDIR, removed with its contents. Throws std::system_error.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace fusevec::support
