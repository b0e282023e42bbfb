#include "device/kernel_table.hpp"

#include <algorithm>

#include "device/batches.hpp"
#include "support/parallel.hpp"

namespace fusevec::device {

std::vector<ExecutablePtr> KernelTable::load(std::span<const Source> sources) {
  std::map<support::Digest, Request> requests;
  std::vector<const Request*> of_sources;
  std::vector<Request*> missing;
  std::vector<const Source*> missing_sources;
  for (const Source& source : sources) {
    const char* language = source.language == kernel::Target::Language::Cuda ? "cuda" : "cpu";
    const support::Digest key = support::digest(
        {language, source.fast_math ? "fast" : "exact", source.is_hurried ? "hurried" : "", source.text});
    const auto [place, is_new] = requests.try_emplace(key, Request{&source, entry_for(key), nullptr});
    Request& request = place->second;
    of_sources.push_back(&request);
    if (!is_new) continue;
    const std::lock_guard lock(request.entry->loading);
    request.kernel = request.entry->kernel.lock();
    if (request.kernel) continue;
    missing.push_back(&request);
    missing_sources.push_back(&source);
  }

  const std::vector<Batch> batches = batches_of(missing_sources, support::thread_count());
  support::parallel_for_each(batches.size(), [&](std::size_t turn) {
    std::vector<Request*> batch;
    for (const std::size_t k : batches[turn]) batch.push_back(missing[k]);
    load_batch(std::move(batch));
  });

  std::vector<ExecutablePtr> kernels(sources.size());
  std::ranges::transform(of_sources, kernels.begin(), &Request::kernel);
  return kernels;
}

void KernelTable::load_batch(std::vector<Request*> requests) {
  // All threads lock in one order. Another may have loaded a kernel meanwhile.
  std::ranges::sort(requests, {}, &Request::entry);
  std::vector<std::unique_lock<support::Mutex>> locks;
  for (Request* request : requests) {
    locks.emplace_back(request->entry->loading);
    request->kernel = request->entry->kernel.lock();
  }
  std::erase_if(requests, [](const Request* request) { return request->kernel != nullptr; });

  std::vector<const Source*> sources(requests.size());
  std::ranges::transform(requests, sources.begin(), &Request::source);
  const std::vector<ExecutablePtr> kernels = driver_.load_batch(sources);
  for (std::size_t k = 0; k < requests.size(); ++k)
    requests[k]->entry->kernel = requests[k]->kernel = kernels[k];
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
