#pragma once

// What one launch of a kernel takes, for the lengths at hand.

#include "kernel/kernel.hpp"

namespace fusevec::skeletons {

using namespace kernel;

/// How blocks learn where their tiles start, where that takes a search. Generated source has the same.
enum class Splits : std::int32_t { SearchInBlock = 0, FindAll = 1, Found = 2 };

struct Grid {
  struct Bins {
    int count = 0;  ///< Zero where the scatter goes straight to its result.
    int copies = 1;
    int offset = 0;
  };

  Index blocks = 1;
  int threads = 1;
  Splits splits = Splits::SearchInBlock;
  /// The interleaved parts that a reduction on a GPU totals apart. They alone decide its grouping.
  /// For `lines`, the logarithm of the threads that share a line.
  Index parts = 1;
  /// The regions that the kernel gets in its `Services`.
  std::size_t board_bytes = 0, partial_bytes = 0, scratch_bytes = 0;
  int bin_bytes = 0;       ///< Of one block's or worker's private bins.
  std::vector<Bins> bins;  ///< By scatter.
};

/// What only a launch knows.
class Sizes {
 public:
  /// The most elements that the domain can have.
  virtual Index bound(DomainId domain) const = 0;
  virtual Index number(EntryId size) const = 0;
  /// How many blocks of the compiled kernel one multiprocessor runs at once.
  virtual int resident_blocks(int threads, int shared_bytes) const = 0;

 protected:
  ~Sizes() = default;
};

inline Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
inline Index round_up(Index a, Index multiple) { return divide_up(a, multiple) * multiple; }

/// A block for each tile of `length` steps. Throws ValueError if a GPU cannot launch so many.
Grid grid_of_tiles(const Kernel& kernel, Index length);
/// The same for a kernel that looks back, and hands on its state and `counters` I64s.
Grid grid_with_look_back(const Kernel& kernel, Index length, Index counters);
/// Has a launch of its own find the splits, if the grid is long enough for that to pay.
void add_splits(Grid& grid, const Kernel& kernel);
/// The launch that must come before one whose splits are `Found`.
Grid search_before(Grid grid);

}  // namespace fusevec::skeletons
