#include "jit/disk_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

#include "support/counters.hpp"
#include "support/files.hpp"
#include "support/log.hpp"

namespace fusevec::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_length = 32;
constexpr const char* entry_extension = ".kernel";
constexpr const char* unfinished_extension = ".unfinished";
constexpr std::chrono::hours abandoned_after{1};

// It covers the key, so an entry under another's name is a miss too.
std::string checksum(const support::Digest& key, std::string_view bytes) {
  return support::digest({key.hex(), bytes}).hex();
}

// The folder may be one that the user keeps other files in.
bool is_ours(const fs::path& path, const char* extension) {
  return path.extension() == extension &&
         path.filename().string().find_first_not_of("0123456789abcdef") == digest_length;
}

}  // namespace

DiskCache::DiskCache(fs::path folder, std::uintmax_t limit) : folder_(std::move(folder)), limit_(limit) {
  if (!folder_.has_filename()) folder_ = folder_.parent_path();
}

DiskCache DiskCache::from_environment() {
  if (const fs::path chosen = support::environment("FUSEVEC_CACHE_DIR"); !chosen.empty()) {
    return DiskCache(chosen);
  }
  if (const fs::path caches = support::environment("XDG_CACHE_HOME"); caches.is_absolute()) {
    return DiskCache(caches / "fusevec");
  }
  const fs::path home = support::environment("HOME");
  return DiskCache(home.empty() ? home : home / ".cache" / "fusevec");
}

fs::path DiskCache::path_of(const support::Digest& key) const {
  return folder_ / (key.hex() + entry_extension);
}

std::optional<std::string> DiskCache::find(const support::Digest& key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = path_of(key);
  // Entries are code that this process will run, so those of other users do not count.
  const std::optional<std::string> entry = support::read_own_file(path);
  if (!entry || entry->size() < digest_length) return std::nullopt;
  std::string bytes = entry->substr(digest_length);
  if (!entry->starts_with(checksum(key, bytes))) return std::nullopt;
  ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return bytes;
}

void DiskCache::store(const support::Digest& key, std::string_view bytes) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  ::mkdir(folder_.c_str(), 0700);

  const fs::path unfinished = folder_ / fmt::format("{}-{}-{}{}", key.hex(), ::getpid(),
                                                    std::random_device()(), unfinished_extension);
  if (!support::write_new_file(unfinished, checksum(key, bytes).append(bytes))) return;
  if (::rename(unfinished.c_str(), path_of(key).c_str()) != 0) ::unlink(unfinished.c_str());

  // Listing a full folder takes longer than a compile. Keys are random, so this lists it about once for each
  // 256th of the limit that is written, with no count for processes to share.
  if (key.low % (limit_ / 256 + 1) < digest_length + bytes.size()) evict();
}

void DiskCache::evict() const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::uintmax_t total = 0;
  const fs::file_time_type now = fs::file_time_type::clock::now();

  std::error_code end;
  for (fs::directory_iterator file(folder_, end); !end && file != fs::directory_iterator();
       file.increment(end)) {
    std::error_code gone;
    const fs::file_time_type used = file->last_write_time(gone);
    const std::uintmax_t bytes = gone ? 0 : file->file_size(gone);
    if (gone) continue;
    if (is_ours(file->path(), entry_extension)) {
      entries.push_back({used, bytes, file->path()});
      total += bytes;
    } else if (is_ours(file->path(), unfinished_extension) && now - used > abandoned_after) {
      fs::remove(file->path(), gone);
    }
  }

  // The last eighth is room for what is written before the next listing.
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.used < b.used; });
  for (const Entry& entry : entries) {
    if (total <= limit_ - limit_ / 8) break;
    ::unlink(entry.path.c_str());
    total -= entry.bytes;
  }
}

std::optional<std::string> find_compiled(const support::Digest& key, std::string_view name) {
  std::optional<std::string> found = DiskCache::from_environment().find(key);
  if (!found) return std::nullopt;
  support::counters.disk_hits.add();
  if (support::logging()) support::log(fmt::format("load {} from the disk cache", name));
  return found;
}

void keep_compiled(const support::Digest& key, std::string_view name, std::string_view bytes,
                   std::chrono::steady_clock::time_point start_of_compile) {
  support::counters.compiles.add();
  if (support::logging()) {
    const std::chrono::duration<double, std::milli> time =
        std::chrono::steady_clock::now() - start_of_compile;
    support::log(fmt::format("compile {} in {:.0f} ms", name, time.count()));
  }
  DiskCache::from_environment().store(key, bytes);
}

}  // namespace fusevec::jit
