#pragma once

// The numbers that suit each architecture. No result depends on them, apart from how sums are grouped.

#include <string_view>

namespace fusevec::kernel {

struct Target;

/// For sm_90. Counts of threads and packs are powers of two, but for the odd packs of merges.
struct Tuning {
  int resident_threads = 2048;  ///< On one multiprocessor.
  int map_threads = 256;
  int map_bytes_in_flight = 32;  ///< That a thread loads before it computes.
  int reduce_threads = 512;
  int reduce_bytes_in_flight = 64;
  int bin_bytes = 96 * 1024;
  int bin_copy_bytes_per_thread = 96;  ///< What shared memory has when all threads are resident.
  int scan_threads = 512;
  int filter_threads = 256;
  int scan_packs = 8;
  int scan_tile_bytes = 72 * 1024;
  int scan_bytes_in_flight = 96;
  int segment_threads = 256;
  int segment_packs = 32;
  int segment_tile_bytes = 32 * 1024;
  int segment_bytes_in_flight = 96;
  int merge_threads = 256;
  int merge_packs = 15;
  int merge_tile_bytes = 32 * 1024;
  /// For each multiprocessor. With fewer, a search in each block costs less than one more launch.
  int blocks_to_split_ahead = 16;
  int loop_threads = 128;  ///< For kernels that run a loop per element.
};

inline constexpr Tuning tuning_sm_90;

/// Within the 64 KiB of shared memory that every supported GPU has. Not measured.
inline constexpr Tuning tuning_small_gpu{
    .resident_threads = 1536,
    .reduce_threads = 256,
    .bin_bytes = 40 * 1024,
    .bin_copy_bytes_per_thread = 48,
    .scan_threads = 256,
    .scan_tile_bytes = 32 * 1024,
    .scan_bytes_in_flight = 64,
    .segment_packs = 16,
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
    .scan_packs = 2,
    .scan_tile_bytes = 32 * 1024,
    .scan_bytes_in_flight = 32,
    .segment_threads = 64,
    .segment_packs = 8,
    .segment_bytes_in_flight = 16,
    .merge_threads = 64,
    .merge_packs = 3,
    .blocks_to_split_ahead = 4,
    .loop_threads = 64,
};

/// Takes changes as "scan_threads=256,scan_packs=4". Throws ValueError for an unknown name or a bad value.
Tuning changed(Tuning tuning, std::string_view changes);

/// Data-centre parts from sm_80 on have 2,048 threads and over 160 KiB of shared memory on a multiprocessor.
bool is_large_gpu(int architecture);

/// `architecture` is 90 for sm_90.
const Tuning& tuning_of_gpu(int architecture);

/// The target's numbers, with the changes in FUSEVEC_TUNING.
Tuning tuning_for(const Target& target);

struct CpuTuning {
  int chunk_work = 1 << 16;  ///< The operations that are worth handing to another thread.
  int smallest_chunk = 1024;
  int largest_chunk = 16384;
  int lanes = 64;
  int ordered_lanes = 256;
  int lane_operator_work = 6;   ///< Up to which a scan runs its operator in vectors.
  int work_for_a_byte = 3;      ///< That a core does in the time that memory takes to move one.
  int preloaded_bytes = 8192;   ///< Of all inputs together, which the first cache must hold.
  int farthest_preload = 1024;  ///< In elements.
  int most_chunks = 4096;
  int least_long_chunks = 256;  ///< That a reduction keeps as its chunks grow.
  /// Up to which a reduction folds two blocks at a time. More inputs would be asked for in too long a burst.
  int paired_work = 24, paired_bytes = 8;
  int scan_chunk = 4096;
  int long_scan_chunk = 32768;  ///< Where a core would fetch far into the chunk of another.
  int segment_chunk = 32768;
  int scan_chunk_bytes = 256 * 1024;
  int loop_chunk = 64;
  int lock_step_width = 32;
  int turn_chunk = 4096;     ///< For scatters that take turns.
  int plain_tally_work = 8;  ///< Up to which those run in one scalar loop.
  int search_span = 1024;
  int merge_run = 16;
  int merge_ways = 4;
  int bin_bytes = 1024 * 1024;
  int bin_copy_bytes = 16384;
  int kernels_to_hurry = 12;  ///< From so many in a plan on, some are compiled with fewer passes.
};

inline constexpr CpuTuning tuning_cpu;
static_assert(tuning_cpu.lanes % 64 == 0 && tuning_cpu.ordered_lanes % 64 == 0, "marks are read in 64s");

}  // namespace fusevec::kernel
