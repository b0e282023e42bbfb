#pragma once

#include <cstdint>

namespace fusevec::device::simulator {

// Inside a namespace, so that its uint3 cannot clash with CUDA's.
#include "device/simulator/shim/abi.cuh"

namespace abi = fusevec_simulator;

/// What memory holds before it is written: a NaN as any float, and far out of range as an index.
inline constexpr unsigned char poison = 0xff;

/// The addresses [begin, end).
struct Range {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  std::uintptr_t size() const { return end - begin; }
  bool holds(std::uintptr_t address, std::uintptr_t bytes = 1) const {
    return address >= begin && address < end && bytes <= end - address;
  }
};

inline Range range_of(const void* first, std::uintptr_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(first);
  return {begin, begin + bytes};
}

}  // namespace fusevec::device::simulator
