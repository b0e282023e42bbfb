#pragma once

// Which wait throws a kernel's fault: the first on its stream, or on work that used its results.

#include <memory>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "device/pinned_cells.hpp"
#include "device/timeline.hpp"
#include "graph/fault.hpp"
#include "support/fork.hpp"

namespace fusevec::device {

class FaultLog;

/// The work that a stream had queued when its serial number was `serial`.
struct Origin {
  std::shared_ptr<FaultLog> log;
  std::uint64_t serial = 0;
};

/// What the fault logs of one device share.
class FaultRegistry {
 public:
  FaultRegistry(Driver& driver, PinnedCells& cells) : driver_(driver), cells_(cells) {}

  /// Waits for every stream, and prints the faults that were never thrown.
  void report_remaining();

 private:
  friend FaultLog;

  Driver& driver_;
  PinnedCells& cells_;
  support::Mutex mutex_;  // for this, and for all the logs' records and links
  std::unordered_set<FaultLog*> logs_;
};

/// One stream's fault, and the work of other streams that it has used. The memory that the stream wrote keeps
/// it alive, and a fault that is still in it at the end goes to stderr. Only its stream calls it.
class FaultLog {
 public:
  /// Throws OutOfMemory.
  FaultLog(FaultRegistry& registry, TimelinePtr timeline);
  FaultLog(const FaultLog&) = delete;
  FaultLog& operator=(const FaultLog&) = delete;
  ~FaultLog();

  FaultChannel::Record* record() const { return record_; }
  /// This stream's work from serial number `since` on depends on `origin`.
  void inherit(const Origin& origin, std::uint64_t since);
  /// Once the stream's work has ended: takes its own and inherited faults, and throws the first cause.
  void throw_pending();
  /// Once the stream is gone and all its work has ended.
  void close();

 private:
  friend FaultRegistry;

  struct Link {
    Origin origin;
    std::uint64_t since;
  };

  bool has_fault(std::uint64_t up_to_serial) const;
  graph::Fault take_fault();
  std::vector<Link> links_to_faults() const;
  void compact_links();

  FaultRegistry& registry_;
  const TimelinePtr timeline_;
  FaultChannel::Record* record_ = nullptr;  // pinned while kernels may write it, then `closed_record_`
  FaultChannel::Record closed_record_{};
  std::vector<Link> links_;  // in the order of `since`
  std::size_t compact_at_ = 64;
};

}  // namespace fusevec::device
