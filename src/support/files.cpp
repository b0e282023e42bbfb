#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace fusevec::support {
namespace {

std::optional<std::string> read_all(const Descriptor& file) {
  std::string bytes;
  std::array<char, 16384> piece;
  while (true) {
    const ssize_t count = ::read(file.get(), piece.data(), piece.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(piece.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
}

}  // namespace

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<std::string> read_file(const std::filesystem::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_all(file) : std::nullopt;
}

std::optional<std::string> read_own_file(const std::filesystem::path& path) {
  // Without O_NONBLOCK, opening a named pipe would hang.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return std::nullopt;
  const bool shared = status.st_uid != ::geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
  return S_ISREG(status.st_mode) && !shared ? read_all(file) : std::nullopt;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

bool write_new_file(const std::filesystem::path& path, std::string_view bytes) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return false;
  if (write_all(file.get(), bytes)) return true;
  const int reason = errno;
  ::unlink(path.c_str());
  errno = reason;
  return false;
}

std::string file_identity(const std::filesystem::path& path) {
  std::error_code ignored;
  struct stat status {};
  ::stat(path.c_str(), &status);
  return fmt::format("{} {} {}.{}", std::filesystem::canonical(path, ignored).string(), status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

TemporaryFolder::TemporaryFolder(std::string_view prefix) {
  std::string parent = environment("TMPDIR");
  if (parent.empty()) parent = "/tmp";
  std::string name = fmt::format("{}/{}XXXXXX", parent, prefix);
  if (::mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make a folder in " + parent);
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace fusevec::support
