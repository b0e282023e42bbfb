#pragma once

#include "support/files.hpp"

namespace fusevec::files {

/// A new file that takes the place of `path` only once it is whole. Everything throws a FileError.
class Replacement {
 public:
  /// A link is followed, and an old file's permissions are kept.
  Replacement(std::string_view operation, const std::filesystem::path& path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  void write(std::string_view bytes);
  void commit();

 private:
  /// Reads the cause from errno.
  void check(bool succeeded) const;
  int create();

  std::string title_;
  std::filesystem::path target_, temporary_;
  support::Descriptor file_;
};

}  // namespace fusevec::files
