#pragma once

#include <filesystem>
#include <optional>

#include "support/files.hpp"

namespace fusevec::jit {

/// Where one run of the host compiler works, under TMPDIR. It goes when its owner does, or when the process
/// exits first. After a process is killed, the next one that compiles removes it. Throws std::system_error.
class WorkFolder {
 public:
  WorkFolder();
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder();

  const std::filesystem::path& path() const { return folder_->path(); }

 private:
  std::optional<support::Descriptor> claim_;  // locked, which tells other processes that the folder is in use
  std::optional<support::TemporaryFolder> folder_;
};

}  // namespace fusevec::jit
