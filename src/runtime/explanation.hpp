#pragma once

#include "runtime/plan_cache.hpp"

namespace fusevec::detail {

/// A plan, with the lengths of the graph that it was asked for.
struct Explanation {
  std::shared_ptr<const runtime::CachedPlan> cached;
  std::vector<Index> bounds;  ///< By domain; zero where there is none.

  const plan::Plan& plan() const { return cached->plan(); }
  Index bound(int domain) const { return domain == plan::none ? 1 : bounds[domain]; }
  /// Whether the step is a radix sort that waits to learn which bits of its keys vary.
  bool probes(const plan::Step& step) const;
};

}  // namespace fusevec::detail
