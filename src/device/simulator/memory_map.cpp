#include "device/simulator/memory_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace fusevec::device::simulator {
namespace {

constexpr std::size_t alignment = 256;
// Left after each allocation, so that a short overrun cannot land in a neighbour.
constexpr std::size_t gap = 1024;

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}
std::uintptr_t number(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace

std::byte* MemoryMap::allocate(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes > capacity - used_) return nullptr;
  void* address = std::aligned_alloc(alignment, round_up(bytes, alignment) + gap);
  if (address == nullptr) return nullptr;
  std::memset(address, poison, bytes);
  allocations_[number(address)] = {bytes, round_up(bytes, 4)};
  used_ += bytes;
  return static_cast<std::byte*>(address);
}

void MemoryMap::free(std::byte* address) {
  const std::lock_guard lock(mutex_);
  used_ -= allocations_.at(number(address)).bytes;
  allocations_.erase(number(address));
  std::free(address);
}

void MemoryMap::renew(std::byte* address, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto found = allocations_.find(number(address));
  if (found == allocations_.end()) return;  // freed before any work used it
  found->second.valid_bytes = round_up(std::min(bytes, found->second.bytes), 4);
  std::memset(address, poison, found->second.valid_bytes);
}

void MemoryMap::admit(const void* address, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  admitted_.emplace(number(address), bytes);
}

void MemoryMap::forget(const void* address, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto [first, last] = admitted_.equal_range(number(address));
  const auto found = std::find_if(first, last, [&](const auto& entry) { return entry.second == bytes; });
  if (found != last) admitted_.erase(found);
}

Range MemoryMap::find(std::uintptr_t address, std::size_t bytes) const {
  const std::lock_guard lock(mutex_);
  if (auto entry = allocations_.upper_bound(address); entry != allocations_.begin()) {
    --entry;
    const Range range{entry->first, entry->first + entry->second.valid_bytes};
    if (range.holds(address, bytes)) return range;
  }
  // These may overlap, so the nearest need not be the one.
  for (auto entry = admitted_.upper_bound(address); entry != admitted_.begin();) {
    --entry;
    const Range range{entry->first, entry->first + entry->second};
    if (range.holds(address, bytes)) return range;
  }
  return {};
}

std::string MemoryMap::describe(std::uintptr_t address) const {
  const std::lock_guard lock(mutex_);
  std::string description = fmt::format("at {:#x}, which is not device memory", address);
  std::uintptr_t nearest = std::uintptr_t{1} << 20;
  const auto consider = [&](std::uintptr_t begin, std::size_t bytes) {
    const std::uintptr_t distance =
        address < begin ? begin - address : std::max(address, begin + bytes) - (begin + bytes);
    if (distance >= nearest) return;
    nearest = distance;
    description = fmt::format("at offset {} of a buffer of {} bytes",
                              static_cast<std::intptr_t>(address - begin), bytes);
  };
  for (const auto& [begin, allocation] : allocations_) consider(begin, allocation.valid_bytes);
  for (const auto& [begin, bytes] : admitted_) consider(begin, bytes);
  return description;
}

}  // namespace fusevec::device::simulator
