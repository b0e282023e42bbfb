#include "jit/work_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "support/fork.hpp"

namespace fusevec::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "fusevec-host-compile-";

struct Folders {
  support::Mutex mutex;
  std::set<fs::path> in_use;
  fs::path swept;
};

Folders& folders() {
  static auto* const instance = new Folders;
  return *instance;
}

int open_folder(const fs::path& path) {
  return ::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

// A compiler that still runs may add a file meanwhile.
void remove_folder(const fs::path& path) {
  std::error_code error;
  for (int tries = 0; tries == 0 || (error && tries < 4); ++tries) fs::remove_all(path, error);
}

void remove_abandoned(const fs::path& parent) {
  std::error_code end;
  for (fs::directory_iterator entry(parent, end); !end && entry != fs::directory_iterator();
       entry.increment(end)) {
    if (!entry->path().filename().string().starts_with(prefix)) continue;
    const support::Descriptor folder(open_folder(entry->path()));
    struct stat status {};
    const bool own = folder && ::fstat(folder.get(), &status) == 0 && status.st_uid == ::geteuid();
    if (own && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0) remove_folder(entry->path());
  }
}

// This runs after static destructors, which may compile or join threads that do. The lock is kept, so a
// thread whose compiler now fails stops in ~WorkFolder and throws nothing into the exit.
[[gnu::destructor]] void remove_at_exit() {
  folders().mutex.lock();
  for (const fs::path& path : folders().in_use) remove_folder(path);
  if (folders().in_use.empty()) folders().mutex.unlock();
}

}  // namespace

WorkFolder::WorkFolder() {
  const std::lock_guard lock(folders().mutex);
  // Until it is locked, another process may take it for abandoned.
  do {
    folder_.emplace(prefix);
    claim_.emplace(open_folder(path()));
    ::flock(claim_->get(), LOCK_EX);
  } while (!fs::exists(path()));
  folders().in_use.insert(path());

  if (folders().swept == path().parent_path()) return;
  folders().swept = path().parent_path();
  remove_abandoned(folders().swept);
}

WorkFolder::~WorkFolder() {
  const std::lock_guard lock(folders().mutex);
  folders().in_use.erase(path());
  folder_.reset();
}

}  // namespace fusevec::jit
