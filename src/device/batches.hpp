#pragma once

// The host's compiler takes about as long to start, read the library and link as to compile a small kernel.
// So the CPU's kernels are compiled in batches, each of them one translation unit.

#include <span>
#include <vector>

#include "device/work.hpp"

namespace fusevec::device {

/// Places in a list of sources. Those of one batch have the same switches and options.
using Batch = std::vector<std::size_t>;

/// The disk cache keeps a batch's code once for each of its kernels.
inline constexpr std::size_t largest_batch = 12;

/// Each source is in one. They come largest first, and give `threads` about equally much to do.
std::vector<Batch> batches_of(std::span<const Source* const> sources, int threads);

/// What follows the library in its text.
std::string_view own_text(const Source& source);

}  // namespace fusevec::device
