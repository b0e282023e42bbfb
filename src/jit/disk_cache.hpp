#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "support/hash.hpp"

namespace fusevec::jit {

/// Compiled code in a folder that processes share. A bad entry is a miss, and an unusable folder no cache.
class DiskCache {
 public:
  static constexpr std::uintmax_t default_limit = std::uintmax_t{1} << 30;

  explicit DiskCache(std::filesystem::path folder, std::uintmax_t limit = default_limit);
  /// In FUSEVEC_CACHE_DIR, else under the XDG cache home.
  static DiskCache from_environment();

  std::optional<std::string> find(const support::Digest& key) const;
  /// Makes room by removing the entries that were used longest ago.
  void store(const support::Digest& key, std::string_view bytes) const;

 private:
  std::filesystem::path path_of(const support::Digest& key) const;
  void evict() const;

  std::filesystem::path folder_;
  std::uintmax_t limit_;
};

// The user's cache, with each use counted and logged under the kernel's `name`.

std::optional<std::string> find_compiled(const support::Digest& key, std::string_view name);
void keep_compiled(const support::Digest& key, std::string_view name, std::string_view bytes,
                   std::chrono::steady_clock::time_point start_of_compile);

}  // namespace fusevec::jit
