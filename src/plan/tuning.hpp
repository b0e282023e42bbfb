#pragma once

// The numbers that suit each architecture. No algorithm depends on their values, except that counts of
// threads and rows are powers of two, and merge_rows is odd on a GPU to spread its accesses over the memory
// banks.

#include "plan/target.hpp"

namespace fusevec::plan {

struct Tuning {
  int map_threads;
  int map_bytes_in_flight;  ///< That a thread loads before it computes.
  int reduce_threads;
  int reduce_bytes_in_flight;
  int resident_threads;  ///< On one multiprocessor.
  int scan_threads;
  int filter_threads;
  int scan_rows;
  int scan_tile_bytes;
  int scan_bytes_in_flight;
  int merge_threads;
  int merge_rows;
  int loop_threads;  ///< For kernels that run a loop per element.
  int bin_bytes;
};

// clang-format off
//                                       map       reduce          scan                          merge    loop bins
inline constexpr Tuning tuning_sm_90    {256, 32,  512, 64, 2048,  512, 256, 8, 72 * 1024, 128,  256, 7,  128, 96 * 1024};
inline constexpr Tuning tuning_other_gpu{256, 32,  256, 64, 1536,  256, 256, 8, 32 * 1024,  64,  256, 7,  128, 40 * 1024};
inline constexpr Tuning tuning_miniature{ 64, 16,   64, 32,  128,   64,  64, 2, 32 * 1024,  32,   64, 3,   64, 16 * 1024};
// clang-format on

inline const Tuning& tuning_for(const Target& target) {
  if (target.architecture == 0) return tuning_miniature;
  // Data-centre parts from sm_80 on have 2,048 threads and over 160 KiB of shared memory on a multiprocessor.
  const bool large = target.architecture == 80 || (target.architecture >= 90 && target.architecture < 110);
  return large ? tuning_sm_90 : tuning_other_gpu;
}

struct CpuTuning {
  int chunk_work = 1 << 16;  ///< The operations that are worth handing to another thread.
  int smallest_chunk = 1024;
  int largest_chunk = 16384;
  int lanes = 64;
  int ordered_lanes = 256;
  int lane_operator_work = 6;  ///< Up to which a scan runs its operator in vectors.
  int most_chunks = 4096;
  int scan_chunk = 8192;
  int scan_chunk_bytes = 256 * 1024;
  int loop_chunk = 64;
  int merge_run = 16;
  int bin_bytes = 256 * 1024;
  int least_bin_bytes = 16384;  ///< What a worker's copies of few bins take.
};

inline constexpr CpuTuning tuning_cpu;

}  // namespace fusevec::plan
