#pragma once

#include "runtime/bounds.hpp"

namespace fusevec::runtime {

/// What one launch of a kernel takes, for the lengths at hand.
struct LaunchShape {
  struct Bins {
    int count = 0;  ///< Zero where the scatter goes straight to its result.
    int offset = 0;
  };

  Index blocks = 1;
  std::size_t board_bytes = 0;
  std::size_t partial_bytes = 0;
  int bin_bytes = 0;
  std::vector<Bins> bins;  ///< By scatter.
};

LaunchShape shape_launch(const plan::Kernel& kernel, const plan::Target& target, const Bounds& bounds);

/// What `Code::Quotient` multiplies and shifts by to divide by `divisor`.
struct Reciprocal {
  std::uint64_t multiplier = 0;
  int shift = 0;
};

Reciprocal reciprocal_of(Index divisor);

}  // namespace fusevec::runtime
