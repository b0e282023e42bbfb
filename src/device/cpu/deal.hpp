#pragma once

// Deals the chunks of one launch to its workers, so that they meet the memory which their caches still have.
// Unless the chunks must rise, a worker gets the same range in each launch. Where they go in any order, every
// other launch starts where the one before has ended.

#include <array>
#include <atomic>

#include "device/work.hpp"

namespace fusevec::device::cpu {

class Deal {
 public:
  Deal(const Chunks& chunks, int workers, bool backwards);

  /// One worker's. Workers are numbered as they arrive.
  class Hand : public Share {
   public:
    explicit Hand(Deal& deal) : Share{.worker = deal.workers_++}, deal_(deal) {}
    /// Takes the next run of chunks, or says that there is none.
    bool refill();

   private:
    Deal& deal_;
    Index ranges_done_ = 0;
  };

 private:
  static constexpr int most_ranges = 16;
  struct alignas(64) Range {
    std::atomic<Index> taken{0};
  };

  Index count_, range_count_ = 1, longest_run_ = 1;
  bool backwards_ = false;  // the runs of a range, but not the chunks of a run
  std::atomic<Index> workers_{0};
  std::array<Range, most_ranges> ranges_;
};

}  // namespace fusevec::device::cpu
