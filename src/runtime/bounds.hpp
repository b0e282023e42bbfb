#pragma once

#include <span>

#include "plan/plan.hpp"

namespace fusevec::runtime {

/// What the host knows of each domain's length in one evaluation.
class Bounds {
 public:
  Bounds(const plan::Plan& plan, std::span<const graph::Node* const> nodes) : plan_(plan), nodes_(nodes) {}

  /// The most elements that the domain can have; one for `none`, a single value.
  Index of(int domain) const {
    if (domain == plan::none) return 1;
    if (is_learnt(domain)) return learnt_[domain];
    const plan::Domain& own = plan_.domains[domain];
    return own.parent == plan::none ? nodes_[own.origin]->length.bound : of(own.parent);
  }

  bool is_learnt(int domain) const { return !learnt_.empty() && learnt_[domain] >= 0; }

  void learn(int domain, Index length) {
    learnt_.resize(plan_.domains.size(), -1);
    learnt_[domain] = length;
  }

 private:
  const plan::Plan& plan_;
  std::span<const graph::Node* const> nodes_;
  std::vector<Index> learnt_;
};

}  // namespace fusevec::runtime
