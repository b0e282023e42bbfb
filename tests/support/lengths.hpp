#pragma once

// The lengths that reach the edges of the device under test. Every device's warps, tiles, chunks and
// look-back levels are powers of two, and a new length costs no compile.

#include <vector>

#include "fusevec/detail/ref.hpp"

namespace fusevec::test {

/// Which device FUSEVEC_DEVICE has made the default.
bool on_cpu();
bool on_simulator();
bool on_cuda();

/// 0, then 2^k - 1, 2^k and 2^k + 1 and a few odd lengths, all at most `cap`.
std::vector<Index> lengths_up_to(Index cap);

/// Past a few tiles or chunks, and on CUDA past the first level of look-back.
std::vector<Index> lengths();

/// The edges of the last level of look-back. Slow: for one test of each kind of kernel.
std::vector<Index> deep_lengths();

/// One odd length that takes several tiles or chunks.
Index medium_length();

/// One odd length at which races show.
Index large_length();

}  // namespace fusevec::test
