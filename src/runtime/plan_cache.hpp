#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "device/stream.hpp"
#include "plan/plan.hpp"
#include "support/fork.hpp"

namespace fusevec::runtime {

/// What a plan depends on, besides its graph's signature.
struct PlanOptions {
  device::Device* device = nullptr;
  bool fuse = true;
  bool fast_math = false;

  bool operator==(const PlanOptions&) const = default;
};

/// A plan, and its kernels once they are wanted.
class CachedPlan {
 public:
  CachedPlan(const graph::Signature& signature, const PlanOptions& options);

  const graph::Signature& signature() const { return signature_; }
  const PlanOptions& options() const { return options_; }
  const plan::Plan& plan() const { return plan_; }
  /// By step. The first call compiles them in parallel; a failed one can be repeated.
  const std::vector<device::ExecutablePtr>& kernels() const;
  bool compiled() const { return compiled_.load(std::memory_order_acquire); }

 private:
  void compile() const;

  graph::Signature signature_;
  PlanOptions options_;
  plan::Plan plan_;
  mutable support::Mutex compiling_;
  mutable std::atomic<bool> compiled_{false};
  mutable std::vector<device::ExecutablePtr> kernels_;
};

/// The cache drops the plans that were used longest ago once it passes either bound.
inline constexpr std::size_t most_cached_plans = 1024;
inline constexpr std::size_t most_cached_nodes = 1'000'000;

std::shared_ptr<const CachedPlan> find_plan(const graph::Signature& signature, const PlanOptions& options);
std::size_t cached_plan_count();

}  // namespace fusevec::runtime
