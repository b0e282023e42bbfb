#pragma once

// The numbers that suit each architecture. No result depends on them, apart from how sums are grouped.

#include "plan/target.hpp"

namespace fusevec::plan {

/// For sm_90. Counts of threads and rows are powers of two, but for the odd rows of segments and merges.
struct Tuning {
  int resident_threads = 2048;  ///< On one multiprocessor.
  int map_threads = 256;
  int map_bytes_in_flight = 32;  ///< That a thread loads before it computes.
  int reduce_threads = 512;
  int reduce_bytes_in_flight = 64;
  int bin_bytes = 96 * 1024;
  int scan_threads = 512;
  int filter_threads = 256;
  int scan_rows = 8;
  int scan_tile_bytes = 72 * 1024;
  int scan_bytes_in_flight = 128;
  int segment_threads = 256;
  int segment_rows = 31;  ///< At most 31.
  int segment_tile_bytes = 32 * 1024;
  int merge_threads = 256;
  int merge_rows = 7;
  int loop_threads = 128;  ///< For kernels that run a loop per element.
};

inline constexpr Tuning tuning_sm_90;

/// Within the 64 KiB of shared memory that every supported GPU has. Not measured.
inline constexpr Tuning tuning_small_gpu{
    .resident_threads = 1536,
    .reduce_threads = 256,
    .bin_bytes = 40 * 1024,
    .scan_threads = 256,
    .scan_tile_bytes = 32 * 1024,
    .scan_bytes_in_flight = 64,
    .segment_rows = 15,
};

inline constexpr Tuning tuning_miniature{
    .resident_threads = 128,
    .map_threads = 64,
    .map_bytes_in_flight = 16,
    .reduce_threads = 64,
    .reduce_bytes_in_flight = 32,
    .bin_bytes = 16 * 1024,
    .scan_threads = 64,
    .filter_threads = 64,
    .scan_rows = 2,
    .scan_tile_bytes = 32 * 1024,
    .scan_bytes_in_flight = 32,
    .segment_threads = 64,
    .segment_rows = 7,
    .merge_threads = 64,
    .merge_rows = 3,
    .loop_threads = 64,
};

inline const Tuning& tuning_for(const Target& target) {
  if (target.architecture == 0) return tuning_miniature;
  // Data-centre parts from sm_80 on have 2,048 threads and over 160 KiB of shared memory on a multiprocessor.
  const bool large = target.architecture == 80 || (target.architecture >= 90 && target.architecture < 110);
  return large ? tuning_sm_90 : tuning_small_gpu;
}

struct CpuTuning {
  int chunk_work = 1 << 16;  ///< The operations that are worth handing to another thread.
  int smallest_chunk = 1024;
  int largest_chunk = 16384;
  int lanes = 64;
  int ordered_lanes = 256;
  int lane_operator_work = 6;  ///< Up to which a scan runs its operator in vectors.
  int most_chunks = 4096;
  int scan_chunk = 4096;
  int scan_chunk_bytes = 256 * 1024;
  int loop_chunk = 64;
  int lock_step_width = 32;
  int merge_run = 16;
  int bin_bytes = 256 * 1024;
  int least_bin_bytes = 16384;  ///< What a worker's copies of few bins take.
};

inline constexpr CpuTuning tuning_cpu;

}  // namespace fusevec::plan
