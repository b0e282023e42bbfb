#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace fusevec::support {

/// The value of an environment variable, empty if it is not set.
std::string environment(const char* name);

std::optional<std::string> read_file(const std::filesystem::path& path);
/// Reads only a plain file that no other user can have written.
std::optional<std::string> read_own_file(const std::filesystem::path& path);
/// Makes a new file that only this user can read. On failure it leaves none, and `errno` says why.
[[nodiscard]] bool write_new_file(const std::filesystem::path& path, std::string_view bytes);

[[nodiscard]] bool write_all(int descriptor, std::string_view bytes);

/// The resolved path, size and time of a file: text that changes when a program is upgraded.
std::string file_identity(const std::filesystem::path& path);

/// Closes a file descriptor, which may be the -1 of a failed call.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// A private folder under TMPDIR, removed with its contents. Throws std::system_error.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(std::string_view prefix = "fusevec-");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace fusevec::support
