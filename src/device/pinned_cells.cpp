#include "device/pinned_cells.hpp"

namespace fusevec::device {

std::byte* PinnedCells::take() {
  constexpr std::size_t page_bytes = 16384;
  const std::lock_guard lock(mutex_);
  if (free_.empty()) {
    std::byte* page = driver_.allocate_pinned(page_bytes);
    if (page == nullptr) return nullptr;
    for (std::size_t end = page_bytes; end > 0; end -= cell_bytes) free_.push_back(page + end - cell_bytes);
  }
  std::byte* cell = free_.back();
  free_.pop_back();
  return cell;
}

void PinnedCells::give(std::byte* cell) {
  const std::lock_guard lock(mutex_);
  free_.push_back(cell);
}

}  // namespace fusevec::device
