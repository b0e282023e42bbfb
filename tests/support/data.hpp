#pragma once

// Seeded host data, the same on every platform. The templates take bool, the integers, float and double.

#include <cstdint>
#include <type_traits>
#include <vector>

#include "fusevec/detail/ref.hpp"

namespace fusevec::test {

/// Integers over their whole range; floats of either sign between 2^-10 and 2^10.
template <class T>
std::vector<T> random_values(Index n, int seed);

/// Whole numbers in [low, high], so that sums of them are exact in any grouping.
template <class T>
std::vector<T> whole_numbers(Index n, Index low, Index high, int seed);

/// The values at which arithmetic goes wrong: extremes, zeros, shift widths, ties, infinities and NaN.
template <class T>
std::vector<T> edge_values();

/// True with the given probability.
std::vector<bool> random_mask(Index n, double probability, int seed);

/// Runs of equal keys, about `mean_run` long. A key comes back in later runs.
std::vector<int> random_runs(Index n, Index mean_run, int seed);

/// Each of 0 to n - 1 once.
std::vector<Index> random_permutation(Index n, int seed);

}  // namespace fusevec::test
