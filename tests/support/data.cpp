#include "support/data.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

namespace fusevec::test {
namespace {

// The standard fixes this engine's output but not its distributions', so none is used.
template <class T, class F>
std::vector<T> from_bits(Index n, int seed, F convert) {
  std::mt19937_64 engine(static_cast<std::uint64_t>(n) * 1'000 + seed);
  std::vector<T> values(n);
  for (Index i = 0; i < n; ++i) values[i] = static_cast<T>(convert(engine()));
  return values;
}

double fraction(std::uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

}  // namespace

template <class T>
std::vector<T> random_values(Index n, int seed) {
  return from_bits<T>(n, seed, [](std::uint64_t bits) {
    if constexpr (std::is_same_v<T, bool>) {
      return bits % 2 == 1;
    } else if constexpr (std::is_integral_v<T>) {
      return bits;
    } else {
      const double magnitude = std::ldexp(1 + fraction(bits), static_cast<int>(bits / 2 % 1'024 % 20) - 10);
      return bits % 2 == 1 ? -magnitude : magnitude;
    }
  });
}

template <class T>
std::vector<T> whole_numbers(Index n, Index low, Index high, int seed) {
  const auto range = static_cast<std::uint64_t>(high - low + 1);
  return from_bits<T>(n, seed, [=](std::uint64_t bits) { return low + static_cast<Index>(bits % range); });
}

template <class T>
std::vector<T> edge_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{Limits::lowest(), Limits::max()};
  if constexpr (std::is_floating_point_v<T>) {
    for (const T value : {T(0), T(0.5), T(1), T(1.5), T(2.5), T(3), T(0.1), T(1e10), Limits::min(),
                          Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN()}) {
      values.insert(values.end(), {value, -value});
    }
  } else if constexpr (!std::is_same_v<T, bool>) {
    for (const T value : {T(Limits::lowest() + 1), T(Limits::max() - 1), T(Limits::max() / 2 + 1)}) {
      values.push_back(value);
    }
    for (const int value : {0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 100, -1, -2, -7, -64}) {
      values.push_back(static_cast<T>(value));
    }
  }
  return values;
}

std::vector<bool> random_mask(Index n, double probability, int seed) {
  return from_bits<bool>(n, seed, [=](std::uint64_t bits) { return fraction(bits) < probability; });
}

std::vector<int> random_runs(Index n, Index mean_run, int seed) {
  return from_bits<int>(n, seed, [mean_run, key = 0](std::uint64_t bits) mutable {
    if ((bits >> 8) % mean_run == 0) key = (key + 1 + static_cast<int>(bits % 4)) % 7;
    return key;
  });
}

std::vector<Index> random_permutation(Index n, int seed) {
  const auto bits = random_values<std::uint64_t>(n, seed);
  std::vector<Index> positions(n);
  std::iota(positions.begin(), positions.end(), 0);
  for (Index i = 1; i < n; ++i) std::swap(positions[i], positions[bits[i] % (i + 1)]);
  return positions;
}

#define INSTANTIATE(T)                                                \
  template std::vector<T> random_values<T>(Index, int);               \
  template std::vector<T> whole_numbers<T>(Index, Index, Index, int); \
  template std::vector<T> edge_values<T>()
INSTANTIATE(bool);
INSTANTIATE(std::int8_t);
INSTANTIATE(std::int16_t);
INSTANTIATE(std::int32_t);
INSTANTIATE(std::int64_t);
INSTANTIATE(std::uint8_t);
INSTANTIATE(std::uint16_t);
INSTANTIATE(std::uint32_t);
INSTANTIATE(std::uint64_t);
INSTANTIATE(float);
INSTANTIATE(double);

}  // namespace fusevec::test
