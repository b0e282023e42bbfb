#include "skeletons/bins.hpp"

#include <algorithm>

namespace fusevec::skeletons {
namespace {

// With a spare bin for what the mask leaves out.
Index bytes_of(const Scatter& scatter, const Grid::Bins& bins) {
  return round_up((Index{bins.count} * bins.copies + 1) * graph::size_of(scatter.bin_type), 64);
}

/// The most copies of a scatter's bins that its `Scatterer` can use.
int most_copies(const Kernel& kernel, const Scatter& scatter) {
  if (kernel.target.is_cpu()) return 4;
  const bool bears_contention = graph::is_integer(scatter.bin_type) && graph::size_of(scatter.bin_type) == 4;
  return bears_contention ? 1 : kernel.geometry.threads;
}

// These depend on nothing but the result's length, so that the number of threads changes no sum.
void place_tallies(Grid& grid, const Kernel& kernel, const Sizes& sizes) {
  const Index chunk = kernel.geometry.tile();
  for (const std::vector<std::size_t>& family : kernel.tallies()) {
    const Scatter& first = kernel.main.scatters[family.front()];
    const Index count = sizes.bound(first.domain), row_bytes = kernel.row_bytes(family);
    Grid::Bins& bins = grid.bins[family.front()];
    bins = {count <= chunk ? static_cast<int>(count) : 0,
            count <= chunk / 32 ? most_copies(kernel, first) : 1, grid.bin_bytes};
    const Index bytes = bins.count != 0 ? count * bins.copies * row_bytes : (chunk + 8) * (8 + row_bytes);
    grid.bin_bytes += static_cast<int>(round_up(bytes, 64));
  }
}

}  // namespace

void bind_bins(Kernel& kernel) {
  using Source = Binding::Source;
  BindingId all_bytes;
  for (std::size_t k = 0; k < kernel.main.scatters.size(); ++k) {
    Scatter& scatter = kernel.main.scatters[k];
    if (!scatter.combines()) continue;
    const auto bind = [&](Source source) {
      return kernel.bindings.add({.source = source, .type = Type::I32, .scatter = k});
    };
    scatter.bin_count = bind(Source::BinCount);
    scatter.bin_offset = bind(Source::BinOffset);
    scatter.bin_copies = bind(Source::BinCopies);
    if (!all_bytes) all_bytes = kernel.bindings.add({Source::BinBytes});
  }
}

void fit_bins(Kernel& kernel) {
  int room = kernel.geometry.bin_budget;
  for (Scatter& scatter : kernel.main.scatters) {
    // Shared memory only has native atomics at 32 bits, and a block never counts that far.
    const bool counts = scatter.op == graph::ScatterOp::Add && graph::is_integer(scatter.bin_type) &&
                        kernel[scatter.value].code == Code::Constant && kernel[scatter.value].number == 1;
    if (counts && !kernel.target.is_cpu()) scatter.bin_type = Type::U32;
    scatter.always_private &= !scatter.takes_turns;
    if (!scatter.always_private) continue;
    room -= graph::few_bins * graph::size_of(scatter.bin_type) + 64;
    scatter.always_private = room >= 0;
  }
}

// Private bins must be worth clearing and adding up, so they are fewer than the elements that they take.
void place_bins(Grid& grid, const Kernel& kernel, const Sizes& sizes, Index elements) {
  const std::vector<Scatter>& scatters = kernel.main.scatters;
  grid.bins.resize(scatters.size());
  Index used = 0;
  for (const bool certain : {true, false}) {
    for (std::size_t k = 0; k < scatters.size(); ++k) {
      if (!scatters[k].bin_count || scatters[k].takes_turns || scatters[k].always_private != certain)
        continue;
      const Index count = sizes.bound(scatters[k].domain);
      if (!certain && count > std::min<Index>(elements, kernel.geometry.bin_budget)) continue;
      const Grid::Bins bins{static_cast<int>(count)};
      if (used + bytes_of(scatters[k], bins) > kernel.geometry.bin_budget) continue;
      grid.bins[k] = bins;
      used += bytes_of(scatters[k], bins);
    }
  }

  for (std::size_t k = 0; k < scatters.size(); ++k) {
    Grid::Bins& bins = grid.bins[k];
    if (bins.count == 0 && !scatters[k].always_private) continue;
    const Index room =
        bytes_of(scatters[k], bins) + (kernel.geometry.bin_copy_bytes - used) / std::ssize(scatters);
    const auto can_double = [&] {
      return bins.copies < most_copies(kernel, scatters[k]) &&
             Index{2} * bins.count * bins.copies <= elements &&
             bytes_of(scatters[k], {bins.count, 2 * bins.copies}) <= room;
    };
    while (bins.count != 0 && can_double()) bins.copies *= 2;
    bins.offset = grid.bin_bytes;
    grid.bin_bytes += static_cast<int>(bytes_of(scatters[k], bins));
  }
  place_tallies(grid, kernel, sizes);
}

}  // namespace fusevec::skeletons
