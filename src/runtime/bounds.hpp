#pragma once

#include <span>

#include "plan/plan.hpp"

namespace fusevec::runtime {

using kernel::DomainId;
using kernel::SlotId;

/// What the host knows of each domain's length in one evaluation.
class Bounds {
 public:
  Bounds(const plan::Plan& plan, std::span<const graph::Node* const> nodes) : plan_(plan), nodes_(nodes) {}

  /// The most elements that the domain can have; one for none, a single value.
  Index of(DomainId domain) const {
    if (!domain) return 1;
    if (is_learnt(domain)) return learnt_[domain];
    const plan::Domain& own = plan_.domains[domain];
    return own.parent ? of(own.parent) : nodes_[own.origin.number()]->length.bound;
  }

  /// The value of a Size.
  Index number(kernel::EntryId size) const { return static_cast<Index>(nodes_[size.number()]->bits); }

  bool is_learnt(DomainId domain) const { return learnt_.has(domain) && learnt_[domain] >= 0; }

  void learn(DomainId domain, Index length) {
    while (!learnt_.has(domain)) learnt_.add(-1);
    learnt_[domain] = length;
  }

 private:
  const plan::Plan& plan_;
  std::span<const graph::Node* const> nodes_;
  support::Table<DomainId, Index> learnt_;
};

}  // namespace fusevec::runtime
