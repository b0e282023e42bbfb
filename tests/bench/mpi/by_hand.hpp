#pragma once

// Programs written straight on MPI_COMM_WORLD, with one thread for each rank. Each keeps its buffers.

#include <cstdint>
#include <span>
#include <vector>

namespace bench::by_hand {

double dot(std::span<const double> x, std::span<const double> y);
void inclusive_scan(std::span<const std::int64_t> x, std::span<std::int64_t> out);

/// As grid::ConjugateGradient. Every rank must have a row.
class ConjugateGradient {
 public:
  ConjugateGradient(std::vector<double> b, int width);
  void step();
  double squared_residual() const { return rr_; }

 private:
  int width_, rows_;
  std::vector<double> x_, r_, q_, p_;  // `p_` has a border of one cell
  double rr_;
};

/// A sample sort over vqsort. It does not spread equal keys.
class Sort {
 public:
  const std::vector<std::uint32_t>& operator()(std::span<const std::uint32_t> keys);

 private:
  std::vector<std::uint32_t> own_, arrived_, spare_;
};

class Shuffle {
 public:
  /// Gives the values.
  const std::vector<std::uint32_t>& operator()(std::span<const std::uint32_t> keys,
                                               std::span<const std::uint32_t> values);

 private:
  std::vector<std::uint32_t> keys_out_, values_out_, keys_in_, values_in_;
};

}  // namespace bench::by_hand
