#pragma once

// Why a kernel ends and why the host waits, as the passes that decide it record it for `explain`.

#include <cstdint>

namespace fusevec::plan {

enum class EndReason : std::uint8_t {
  // A later kernel must wait for something that this one makes:
  Total,           ///< A single value, as in `x / sum(x)`.
  Moved,           ///< What a filter, scatter, sort, merge or product gives: `cumsum(filter(x, m))`.
  OtherPositions,  ///< `reverse(inclusive_scan(x))`
  NeededWhole,     ///< `sort(x + 1)`
  ScatterBase,     ///< `scatter(x + 1, i, y)`
  Overwritten,     ///< `v = scatter(v, i, v[j])`
  SecondLookBack,  ///< `inclusive_scan(inclusive_scan(x))`
  OtherLines,   ///< `sum(sum(x, axis(1)), axis(0))`; or nothing waits, and the next kernel has other lines.
  GroupTotals,  ///< `groups.sum(inclusive_scan(x))`; or nothing waits, and they only have one length.
  // Nothing must wait for it:
  Complete,
  Unfused,
  Full,
  OtherSegments,  ///< The next kernel looks back along other segments, or along none.
  StandsAlone,    ///< It or the next kernel is a sort, a merge or a matrix product.
  OtherLength,
  OtherWork,  ///< The next kernel waits for one before this.
};

enum class WaitReason : std::uint8_t { ToSort, ToLaunch, ToAllocate };

}  // namespace fusevec::plan
