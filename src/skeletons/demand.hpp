#pragma once

// Tiles are sized by what a kernel loads, computes and keeps for each element. Alignment plays no part, so it
// never changes how a reduction is grouped.

#include "kernel/kernel.hpp"

namespace fusevec::skeletons {

using namespace kernel;

/// Unrolling stops at about this many operations: past it, compiles slow down and nothing speeds up.
inline constexpr int unrolled_work = 640;

/// What a kernel does for one element.
struct Demand {
  explicit Demand(const Kernel& kernel);

  /// Counts a value that waits in a tile's shared memory.
  void hold(Type type);
  /// Whether ptxas would often spill a few registers to fit one more block.
  bool strains_registers() const { return work - random_work > 28; }
  /// Whether the steps of a fold stay in a loop, which is slower but compiles in proportion to the work.
  bool stays_rolled() const { return loops || work > unrolled_work / 4; }

  int work = 1;
  int operator_work = 0;  ///< The part of it that is in operators.
  int random_work = 0;    ///< The part of it that makes random bits, which takes few registers.
  int loaded_bytes = 0, stored_bytes = 0;
  int narrowest = 16, widest = 0;
  int tile_bytes = 0;  ///< That it holds in a tile's shared memory.
  bool loops = false;

 private:
  void access(Type type);
};

/// The largest power of two, from 1 to `most`, that is at most `room / each`.
int fitting(int room, int each, int most);
/// The bytes that computing `results` loads, where the values that are `given` are at hand.
int bytes_loaded_for(const Kernel& kernel, std::vector<ValueId> results,
                     const std::vector<ValueId>& given = {});
/// On a GPU, a pack is as long as makes one 16-byte access of its widest array.
int width_of(const Kernel& kernel, const Demand& demand);
/// How many packs a thread of a GPU loads before it computes the first.
int packs_in_flight(int width, int bytes_in_flight, const Demand& demand);
/// How many elements ahead the CPU asks for inputs of so many bytes each, if at all.
int preload_distance(const Kernel& kernel, int bytes, int farthest);

/// The geometry of a kernel that scans. On a GPU each warp has a strip of shared memory.
Geometry scan_geometry(const Kernel& kernel, const Demand& demand);
/// That of a kernel on the CPU whose chunks need nothing of each other.
Geometry independent_chunks(const Kernel& kernel, const Demand& demand);

/// Sets the kernel's geometry, with what follows from it for every skeleton.
void adopt(Kernel& kernel, Geometry geometry, const Demand& demand);

}  // namespace fusevec::skeletons
