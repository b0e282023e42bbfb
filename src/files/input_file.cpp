#include "files/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace fusevec::files {

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string shown;
  for (const char letter : text.substr(0, longest)) {
    const auto code = static_cast<unsigned char>(letter);
    shown += code >= ' ' && code < 127 ? std::string(1, letter) : fmt::format("\\x{:02x}", code);
  }
  return text.size() > longest ? shown + "..." : shown;
}

// Without O_NONBLOCK, opening a named pipe would hang.
InputFile::InputFile(std::string_view operation, const std::filesystem::path& path)
    : title_(fmt::format("{}: \"{}\"", operation, path.string())),
      file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (!file_ || ::fstat(file_.get(), &status) != 0)
    refuse("cannot be opened: " + std::generic_category().message(errno));
  if (!S_ISREG(status.st_mode)) refuse(S_ISDIR(status.st_mode) ? "is a folder" : "is not a plain file");
  size_ = status.st_size;
}

void InputFile::refuse(std::string_view cause) const { throw FileError(fmt::format("{} {}", title_, cause)); }

void InputFile::require(Index offset, Index bytes, std::string_view what) const {
  if (offset > size_ || bytes > size_ - offset) {
    refuse(fmt::format("is cut short: it has {} bytes, but {} would take {} from byte {} on", size_, what,
                       bytes, offset));
  }
}

void InputFile::read(Index offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    const ssize_t count = ::pread(file_.get(), to.data(), to.size(), offset);
    if (count == 0) refuse("was cut short after it had been opened");
    if (count < 0 && errno != EINTR) refuse("cannot be read: " + std::generic_category().message(errno));
    if (count > 0) to = to.subspan(count), offset += count;
  }
}

std::string InputFile::text(Index offset, Index bytes, std::string_view what) const {
  require(offset, bytes, what);
  std::string content(bytes, '\0');
  read(offset, std::as_writable_bytes(std::span(content)));
  return content;
}

std::uint64_t InputFile::little_endian(Index offset, Index bytes, std::string_view what) const {
  const std::string digits = text(offset, bytes, what);
  std::uint64_t value = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit)
    value = value << 8 | static_cast<unsigned char>(*digit);
  return value;
}

}  // namespace fusevec::files
