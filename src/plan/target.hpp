#pragma once

#include <cstdint>

namespace fusevec::plan {

/// All that the planner and the code generator know of a device.
struct Target {
  enum class Language : std::uint8_t { Cuda, Cpu };

  Language language = Language::Cpu;
  /// 90 for sm_90. Zero with Cuda asks for miniature tiles, which bring every edge within the simulator's
  /// reach.
  int architecture = 0;
  int multiprocessors = 1;
  /// The most shared memory that one block can ask for.
  int shared_bytes = 0;

  bool operator==(const Target&) const = default;
};

}  // namespace fusevec::plan
