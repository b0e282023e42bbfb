#include "device/kernel_table.hpp"

namespace fusevec::device {

ExecutablePtr KernelTable::load(const Source& source) {
  const char* language = source.language == kernel::Target::Language::Cuda ? "cuda" : "cpu";
  const auto entry = entry_for(support::digest({language, source.fast_math ? "fast" : "exact", source.text}));
  const std::lock_guard lock(entry->loading);
  ExecutablePtr kernel = entry->kernel.lock();
  if (!kernel) entry->kernel = kernel = driver_.load(source);
  return kernel;
}

std::shared_ptr<KernelTable::Entry> KernelTable::entry_for(const support::Digest& key) {
  const std::lock_guard lock(mutex_);
  if (entries_.size() >= sweep_at_) {
    std::erase_if(entries_, [](const auto& item) {
      if (item.second.use_count() > 1) return false;
      const std::lock_guard unused(item.second->loading);
      return item.second->kernel.expired();
    });
    sweep_at_ = 2 * entries_.size() + 64;
  }
  std::shared_ptr<Entry>& entry = entries_[key];
  if (!entry) entry = std::make_shared<Entry>();
  return entry;
}

}  // namespace fusevec::device
