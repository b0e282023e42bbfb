#pragma once

#include <fusevec/fusevec.hpp>

#include "peers/peer.hpp"

namespace bench {

namespace fv = fusevec;

/// The workloads' inputs, on the scope's device.
struct Data {
  enum class Contents { Filled, Unspecified };

  /// `length` is a multiple of 256.
  explicit Data(Index length, Contents contents = Contents::Filled);
  Inputs pointers() const;

  Index n;
  Index segments;                         ///< One for each 128 elements.
  Index bodies;                           ///< So many that there are 16 pairs for each element.
  fv::Vector<float> x, y, z, w;           ///< Uniform in [0, 1).
  fv::Vector<std::uint32_t> bits;         ///< Uniform over all 32 bits.
  fv::Vector<std::uint32_t> left, right;  ///< Half as long, rising by random steps.
  fv::Vector<int> small;                  ///< Uniform below 1,000.
  fv::Vector<int> runs;                   ///< Runs of 37 equal keys.
  fv::Vector<Index> even_offsets;
  fv::Vector<Index>
      skewed_offsets;  ///< Segments of 0 or 3 elements, and in the middle one with all the rest.
};

}  // namespace bench
