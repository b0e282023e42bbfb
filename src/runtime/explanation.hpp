#pragma once

#include "plan/plan.hpp"
#include "runtime/request.hpp"

namespace fusevec::detail {

/// A plan of its own for one graph, with that graph's names, numbers, shapes and lengths.
struct Explanation {
  explicit Explanation(const runtime::Request& request);

  std::string device;
  plan::Plan plan;
  support::Table<kernel::DomainId, Index> bounds;   ///< Zero where there is none.
  std::vector<std::optional<std::size_t>> numbers;  ///< Of the kernel that each step is, or is a part of.

  /// Whether a later step has the same number.
  bool is_part(std::size_t step) const;
  Index bound(kernel::DomainId domain) const { return domain ? bounds[domain] : 1; }
  /// Whether the step is a radix sort that waits to learn which bits of its keys vary.
  bool probes(const plan::Step& step) const;
  /// That the step reads and writes.
  std::uint64_t bytes_of(const plan::Step& step) const;
};

}  // namespace fusevec::detail
