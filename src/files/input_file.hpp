#pragma once

#include <span>

#include "fusevec/files.hpp"
#include "support/files.hpp"

namespace fusevec::files {

/// Text from a file, made safe and short enough for a message.
std::string excerpt(std::string_view text);

/// A plain file that is open for reading, from any thread. Everything throws a FileError that names it.
class InputFile {
 public:
  InputFile(std::string_view operation, const std::filesystem::path& path);

  Index size() const { return size_; }
  /// As `load_npy: "x.npy"`.
  const std::string& title() const { return title_; }
  [[noreturn]] void refuse(std::string_view cause) const;
  /// `what` is the part of the file that should be there.
  void require(Index offset, Index bytes, std::string_view what) const;

  void read(Index offset, std::span<std::byte> to) const;
  std::string text(Index offset, Index bytes, std::string_view what) const;
  std::uint64_t little_endian(Index offset, Index bytes, std::string_view what) const;

 private:
  std::string title_;
  support::Descriptor file_;
  Index size_ = 0;
};

}  // namespace fusevec::files
