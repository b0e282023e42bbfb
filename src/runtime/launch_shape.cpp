#include "runtime/launch_shape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "fusevec/errors.hpp"

namespace fusevec::runtime {
namespace {

using plan::Skeleton;

constexpr Index most_blocks = (Index{1} << 31) - 1;

Index divide_up(Index a, Index b) { return (a + b - 1) / b; }
Index round_up(Index a, Index multiple) { return divide_up(a, multiple) * multiple; }

void place_bins(LaunchShape& shape, const plan::Kernel& kernel, const Bounds& bounds,
                Index elements_per_copy) {
  shape.bins.resize(kernel.scatters.size());
  for (std::size_t k = 0; k < kernel.scatters.size(); ++k) {
    const plan::Scatter& scatter = kernel.scatters[k];
    if (scatter.bin_count == plan::none) continue;
    const Index count = bounds.of(scatter.domain),
                bytes = std::max<Index>(round_up(count * graph::size_of(scatter.bin_type), 64),
                                        kernel.geometry.least_bin_bytes);
    // A private copy must be worth clearing and adding up, and 32-bit counters must not overflow.
    const bool narrowed = scatter.bin_type != kernel[scatter.value].type;
    if (count > elements_per_copy || (narrowed && elements_per_copy >= Index{1} << 31)) continue;
    if (shape.bin_bytes + bytes > kernel.geometry.bin_budget) continue;
    shape.bins[k] = {static_cast<int>(count), shape.bin_bytes};
    shape.bin_bytes += static_cast<int>(bytes);
  }
}

}  // namespace

LaunchShape shape_launch(const plan::Kernel& kernel, const plan::Target& target, const Bounds& bounds) {
  const plan::Geometry& geometry = kernel.geometry;
  const bool on_cpu = target.language == plan::Target::Language::Cpu;
  const bool segments = kernel.skeleton == Skeleton::Segments;
  const Index length = bounds.of(kernel.domain) + (segments ? bounds.of(kernel.segments.domain) : 0);
  const Index total_bytes = kernel.bytes_of(kernel.total);
  LaunchShape shape{.blocks = std::max<Index>(1, divide_up(length, geometry.tile()))};

  if (kernel.skeleton == Skeleton::Reduce) {
    shape.blocks = std::min<Index>(shape.blocks, geometry.most_blocks);
    const Index copies = on_cpu ? std::min<Index>(shape.blocks, target.multiprocessors) : shape.blocks;
    place_bins(shape, kernel, bounds, divide_up(length, copies));
    shape.partial_bytes =
        geometry.most_blocks * total_bytes + (on_cpu ? target.multiprocessors * shape.bin_bytes : 0);
  } else if (kernel.skeleton == Skeleton::Scan || segments) {
    const Index counters = segments ? 1 : static_cast<Index>(kernel.filters.size());
    const Index carry_bytes = round_up(kernel.bytes_of(kernel.state), 8) + 8 * counters;
    if (total_bytes != 0) shape.partial_bytes = round_up(carry_bytes, 16) + shape.blocks * total_bytes;
    const Index entries = shape.blocks + shape.blocks / 32 + shape.blocks / 1024 + 2;
    if (!on_cpu) shape.board_bytes = entries * round_up(2 * carry_bytes, 128);
  }

  if (!on_cpu && shape.blocks > most_blocks) {
    throw ValueError(
        fmt::format("evaluate: {} elements are past this kernel's limit of {}; evaluate them in slices",
                    length, most_blocks * geometry.tile()));
  }
  return shape;
}

// With 2^(bits - 1) < size <= 2^bits, the multiplier ceil(2^(63 + bits) / size) is exact for dividends up to
// 2^63.
Reciprocal reciprocal_of(Index divisor) {
  const std::uint64_t size = divisor < 0 ? 0 - static_cast<std::uint64_t>(divisor) : divisor;
  if (size <= 1) return {0, size == 1 ? -1 : 0};
  const int bits = static_cast<int>(std::bit_width(size - 1));
  const __uint128_t power = __uint128_t{1} << (63 + bits);
  return {static_cast<std::uint64_t>((power + size - 1) / size), bits - 1};
}

}  // namespace fusevec::runtime
