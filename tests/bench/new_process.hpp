#pragma once

// Measuring from a cold start, where no kernel is loaded yet.

#include <filesystem>
#include <string_view>

#include "platform.hpp"

namespace bench {

/// A new folder, which is removed with all that it holds.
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

/// Forks, so no device may have been used yet. `cache` is the child's disk cache. Gives whether `work`
/// returned; if it throws, that is printed under `name`.
bool run_in_new_process(std::string_view name, const std::filesystem::path& cache, const Work& work);

}  // namespace bench
