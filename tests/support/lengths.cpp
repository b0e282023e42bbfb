#include "support/lengths.hpp"

#include <cstdlib>
#include <set>

#include "fusevec/device.hpp"

namespace fusevec::test {
namespace {

constexpr Index power(int exponent) { return Index{1} << exponent; }

bool has_miniature_tiles() { return on_simulator() && std::getenv("FUSEVEC_SIMULATOR_ARCH") == nullptr; }

}  // namespace

bool on_cpu() { return default_device() == Device::cpu(); }
bool on_simulator() { return default_device() == Device::simulator(); }
bool on_cuda() { return !on_cpu() && !on_simulator(); }

std::vector<Index> lengths_up_to(Index cap) {
  std::set<Index> all{0, 11, 100, 777, 1'537, 5'003, 19'997, 100'003, 777'777};
  for (Index edge = 1; edge <= cap; edge *= 2) all.insert({edge - 1, edge, edge + 1});
  return {all.begin(), all.upper_bound(cap)};
}

std::vector<Index> lengths() {
  if (on_simulator()) return lengths_up_to(has_miniature_tiles() ? 20'000 : power(15) + 1);
  return lengths_up_to(on_cpu() ? power(17) + 1 : power(19) + 1);
}

std::vector<Index> deep_lengths() {
  if (on_simulator()) return {power(19), power(19) + power(14) + 777};
  if (on_cpu()) return {power(20) - 1, power(21), 3'000'017};
  return {power(21) + 1, power(22), power(23) - 1, power(24) + 1, power(25) + 777'777};
}

Index medium_length() { return on_simulator() ? 5'003 : 150'001; }

Index large_length() { return on_simulator() ? 70'001 : 3'000'017; }

}  // namespace fusevec::test
