#include "device/cpu/deal.hpp"

#include <algorithm>

namespace fusevec::device::cpu {
namespace {

// Of a longer range too little is still cached to make up for what the processor cannot foresee.
constexpr Index most_elements_backwards = Index{1} << 20, elements_of_backward_run = Index{1} << 15;

}  // namespace

Deal::Deal(const Chunks& chunks, int workers, bool backwards) : count_(chunks.count) {
  if (chunks.order == ChunkOrder::Rising) return;
  range_count_ = std::min(workers, most_ranges);
  backwards_ =
      backwards && chunks.order == ChunkOrder::Any && chunks.elements <= workers * most_elements_backwards;
  longest_run_ = backwards_ ? count_ * elements_of_backward_run / (chunks.elements + 1) + 1 : count_;
}

// Runs are long at first and short towards the end, so that all workers finish together.
bool Deal::Hand::refill() {
  for (; ranges_done_ < deal_.range_count_; ++ranges_done_) {
    const Index number = (worker + ranges_done_) % deal_.range_count_;
    const Index first = deal_.count_ * number / deal_.range_count_;
    const Index size = deal_.count_ * (number + 1) / deal_.range_count_ - first;
    std::atomic<Index>& taken = deal_.ranges_[number].taken;
    const Index left = size - taken.load(std::memory_order_relaxed);
    if (left <= 0) continue;
    const Index run = std::clamp<Index>(left / 3, 1, deal_.longest_run_);
    const Index from = taken.fetch_add(run, std::memory_order_relaxed), to = std::min(from + run, size);
    if (from >= to) continue;
    next = first + (deal_.backwards_ ? size - to : from);
    end = next + to - from;
    return true;
  }
  return false;
}

}  // namespace fusevec::device::cpu
