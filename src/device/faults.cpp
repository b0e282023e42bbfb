#include "device/faults.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "fusevec/errors.hpp"
#include "support/log.hpp"

namespace fusevec::device {
namespace {

static_assert(sizeof(FaultChannel::Record) <= PinnedCells::cell_bytes);

void report(const graph::Fault& fault) {
  try {
    std::rethrow_exception(graph::to_error(fault));
  } catch (const std::exception& error) {
    support::log(std::string("an error was never thrown, because no wait received it: ") + error.what());
  }
}

}  // namespace

void FaultRegistry::report_remaining() {
  driver_.check_alive();
  const std::lock_guard lock(mutex_);
  for (FaultLog* log : logs_) {
    if (const Fence fence = log->timeline_->fence()) driver_.synchronize_event(fence.get());
    if (log->has_fault(UINT64_MAX)) report(log->take_fault());
  }
}

FaultLog::FaultLog(FaultRegistry& registry, TimelinePtr timeline)
    : registry_(registry),
      timeline_(std::move(timeline)),
      record_(reinterpret_cast<FaultChannel::Record*>(registry.cells_.take())) {
  if (record_ == nullptr)
    throw OutOfMemory("out of pinned host memory for a new stream: free some host memory");
  *record_ = {};
  const std::lock_guard lock(registry_.mutex_);
  registry_.logs_.insert(this);
}

FaultLog::~FaultLog() {
  {
    const std::lock_guard lock(registry_.mutex_);
    registry_.logs_.erase(this);
  }
  // One that was never closed belongs to a failed device or a parent process, whose memory may be gone.
  if (record_ == &closed_record_ && has_fault(UINT64_MAX)) report(take_fault());
}

// A later kernel may be writing the record now; it writes the code last.
bool FaultLog::has_fault(std::uint64_t up_to_serial) const {
  return __atomic_load_n(&record_->code, __ATOMIC_ACQUIRE) != 0 && record_->serial <= up_to_serial;
}

graph::Fault FaultLog::take_fault() {
  const graph::Fault fault{record_->code, record_->value, record_->position};
  __atomic_store_n(&record_->code, 0, __ATOMIC_RELEASE);
  return fault;
}

void FaultLog::inherit(const Origin& origin, std::uint64_t since) {
  // Only this stream changes its links, so it can read them without the lock.
  const auto latest = std::find_if(links_.rbegin(), links_.rend(),
                                   [&](const Link& link) { return link.origin.log == origin.log; });
  if (latest != links_.rend() && latest->origin.serial >= origin.serial) return;
  if (links_.size() >= compact_at_) compact_links();
  const std::lock_guard lock(registry_.mutex_);
  links_.push_back({origin, since});
}

// A stream that never waits must not gather links for ever. Its older ones are merged into one per log, which
// can only make a fault reach more work.
void FaultLog::compact_links() {
  std::vector<Link> links;  // outlives the lock, which the destructors of logs take
  const std::lock_guard lock(registry_.mutex_);
  std::unordered_map<const FaultLog*, std::size_t> merged;
  for (std::size_t i = 0; i < links_.size(); ++i) {
    const Origin& origin = links_[i].origin;
    const FaultLog& log = *origin.log;
    if (log.record_ == &log.closed_record_ && log.links_.empty() && !log.has_fault(origin.serial)) continue;
    const auto [place, is_new] = merged.try_emplace(&log, links.size());
    if (is_new || i >= links_.size() / 2) {
      links.push_back(links_[i]);
    } else {
      links[place->second].origin.serial = origin.serial;
    }
  }
  links_.swap(links);
  compact_at_ = std::max<std::size_t>(64, links_.size() * 3 / 2);
}

// With all of this stream's work ended, so has all that it used: follows the links to the faults themselves.
std::vector<FaultLog::Link> FaultLog::links_to_faults() const {
  std::vector<Link> found;
  std::unordered_map<const FaultLog*, std::uint64_t> visited{{this, UINT64_MAX}};
  std::vector<const Origin*> stack;
  for (const Link& link : links_) {
    for (stack.push_back(&link.origin); !stack.empty();) {
      const Origin& origin = *stack.back();
      stack.pop_back();
      std::uint64_t& seen = visited[origin.log.get()];
      if (seen >= origin.serial) continue;
      if (origin.log->has_fault(origin.serial) && !origin.log->has_fault(seen)) {
        found.push_back({origin, link.since});
      }
      seen = origin.serial;
      for (const Link& next : origin.log->links_) {
        if (next.since <= origin.serial) stack.push_back(&next.origin);
      }
    }
  }
  return found;
}

void FaultLog::throw_pending() {
  std::vector<graph::Fault> faults;
  {
    std::vector<Link> links;  // outlives the lock
    const std::lock_guard lock(registry_.mutex_);
    if (!links_.empty()) {
      const std::vector<Link> faulty = links_to_faults();
      // Those found last are furthest upstream.
      for (auto link = faulty.rbegin(); link != faulty.rend(); ++link) {
        faults.push_back(link->origin.log->take_fault());
      }
      links_.swap(links);
    }
    if (has_fault(UINT64_MAX)) faults.push_back(take_fault());
  }
  if (faults.empty()) return;
  std::for_each(faults.begin() + 1, faults.end(), report);
  std::rethrow_exception(graph::to_error(faults.front()));
}

void FaultLog::close() {
  std::vector<Link> links;  // outlives the lock
  const std::lock_guard lock(registry_.mutex_);
  links = std::exchange(links_, links_to_faults());
  closed_record_ = *record_;
  registry_.cells_.give(reinterpret_cast<std::byte*>(std::exchange(record_, &closed_record_)));
}

}  // namespace fusevec::device
