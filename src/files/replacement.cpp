#include "files/replacement.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "fusevec/files.hpp"

namespace fusevec::files {
namespace {

/// Where links lead, even to a file that is not there yet.
std::filesystem::path followed(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int links = 0; links < most_links && std::filesystem::is_symlink(path, ignored); ++links)
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  return path;
}

}  // namespace

Replacement::Replacement(std::string_view operation, const std::filesystem::path& path)
    : title_(fmt::format("{}: \"{}\"", operation, path.string())),
      target_(followed(path)),
      temporary_(target_.parent_path() /
                 fmt::format(".fusevec-{:08x}{:08x}.tmp", std::random_device()(), std::random_device()())),
      file_(create()) {}

int Replacement::create() {
  struct stat old {};
  const bool exists = ::stat(target_.c_str(), &old) == 0;
  check(exists || (errno == ENOENT && target_.has_filename()));
  if (exists && !S_ISREG(old.st_mode))
    throw FileError(fmt::format("{} is {}", title_, S_ISDIR(old.st_mode) ? "a folder" : "not a plain file"));
  check(!exists || ::access(target_.c_str(), W_OK) == 0);
  const mode_t mode = exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
  const int file = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  check(file >= 0);
  // The umask has cut the old file's permissions. Some file systems keep none.
  if (exists) ::fchmod(file, mode);
  return file;
}

Replacement::~Replacement() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void Replacement::check(bool succeeded) const {
  if (!succeeded)
    throw FileError(fmt::format("{} cannot be written: {}", title_, std::generic_category().message(errno)));
}

void Replacement::write(std::string_view bytes) { check(support::write_all(file_.get(), bytes)); }

void Replacement::commit() {
  check(::fsync(file_.get()) == 0 && ::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
}

}  // namespace fusevec::files
