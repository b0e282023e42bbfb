#pragma once

#include <cstdint>
#include <optional>

#include "kernel/tuning.hpp"

namespace fusevec::kernel {

/// All that the planner and the code generator know of a device.
struct Target {
  enum class Language : std::uint8_t { Cuda, Cpu };

  Language language = Language::Cpu;
  /// The GPU that it is or stands for, as 90 for sm_90. The simulator's miniature tiles stand for none.
  std::optional<int> architecture;
  int multiprocessors = 1;
  /// The most shared memory that one block can ask for.
  int shared_bytes = 0;
  /// Of a GPU's tiles, before any changes in FUSEVEC_TUNING.
  const Tuning* tuning = nullptr;
  /// A CPU that fetches far ahead of a run of reads by itself, as AMD's do. It wants long runs.
  bool foresees_runs = false;
  bool wants_preloads = true;  ///< Its loops gain by asking memory for their inputs ahead.

  bool is_cpu() const { return language == Language::Cpu; }
};

}  // namespace fusevec::kernel
