#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "device/driver.hpp"
#include "support/fork.hpp"
#include "support/hash.hpp"

namespace fusevec::device {

/// Finds the kernels that are loaded by their source, without keeping them loaded.
class KernelTable {
 public:
  explicit KernelTable(Driver& driver) : driver_(driver) {}

  /// Only threads that want the same source wait for each other.
  std::vector<ExecutablePtr> load(std::span<const Source> sources);

 private:
  struct Entry {
    support::Mutex loading;
    std::weak_ptr<const Executable> kernel;
  };

  struct Request {
    const Source* source;
    std::shared_ptr<Entry> entry;
    ExecutablePtr kernel;
  };

  std::shared_ptr<Entry> entry_for(const support::Digest& key);
  void load_batch(std::vector<Request*> requests);

  Driver& driver_;
  support::Mutex mutex_;
  std::map<support::Digest, std::shared_ptr<Entry>> entries_;
  std::size_t sweep_at_ = 0;
};

}  // namespace fusevec::device
