#include "runtime/plan_cache.hpp"

#include <algorithm>
#include <list>
#include <unordered_map>

#include "codegen/prelude.hpp"
#include "codegen/text_function.hpp"
#include "skeletons/skeleton.hpp"
#include "support/parallel.hpp"

namespace fusevec::runtime {
namespace {

using PlanPtr = std::shared_ptr<const CachedPlan>;

class PlanCache {
 public:
  PlanPtr find(std::uint64_t hash, const graph::Signature& signature, const PlanOptions& options) {
    const std::lock_guard lock(mutex_);
    return find_locked(hash, signature, options);
  }

  /// Gives the plan that another thread has added meanwhile, if one has.
  PlanPtr add(std::uint64_t hash, PlanPtr plan) {
    Order evicted;  // unloading kernels can wait for a device, so it happens outside the lock
    const std::lock_guard lock(mutex_);
    if (PlanPtr other = find_locked(hash, plan->signature(), plan->options())) return other;
    nodes_ += plan->signature().entries.size();
    order_.emplace_front(hash, plan);
    index_.emplace(hash, order_.begin());
    while (order_.size() > most_cached_plans || (nodes_ > most_cached_nodes && order_.size() > 1)) {
      const auto oldest = std::prev(order_.end());
      auto entry = index_.find(oldest->first);
      while (entry->second != oldest) ++entry;
      index_.erase(entry);
      nodes_ -= oldest->second->signature().entries.size();
      evicted.splice(evicted.end(), order_, oldest);
    }
    return plan;
  }

  std::size_t size() {
    const std::lock_guard lock(mutex_);
    return order_.size();
  }

 private:
  using Order = std::list<std::pair<std::uint64_t, PlanPtr>>;

  PlanPtr find_locked(std::uint64_t hash, const graph::Signature& signature, const PlanOptions& options) {
    for (auto [entry, end] = index_.equal_range(hash); entry != end; ++entry) {
      const PlanPtr& plan = entry->second->second;
      if (plan->options() == options && plan->signature() == signature) {
        order_.splice(order_.begin(), order_, entry->second);
        return plan;
      }
    }
    return nullptr;
  }

  support::Mutex mutex_;
  Order order_;  // most recently used first
  std::unordered_multimap<std::uint64_t, Order::iterator> index_;
  std::size_t nodes_ = 0;
};

// Never destroyed: the driver may be gone by then, and static destructors may still evaluate.
PlanCache& cache() {
  static auto* const instance = new PlanCache;
  return *instance;
}

}  // namespace

CachedPlan::CachedPlan(const graph::Signature& signature, const PlanOptions& options)
    : signature_(signature),
      options_(options),
      plan_(plan::make_plan(signature, options.device->target(), {options.fuse, options.fast_math})) {}

const std::vector<device::ExecutablePtr>& CachedPlan::kernels() const {
  if (!compiled_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(compiling_);
    if (!compiled_.load(std::memory_order_relaxed)) compile();
    compiled_.store(true, std::memory_order_release);
  }
  return kernels_;
}

void CachedPlan::compile() const {
  kernels_.resize(plan_.steps.size());
  std::vector<std::size_t> launches;
  for (std::size_t number = 0; number < plan_.steps.size(); ++number) {
    if (plan_.steps[number].kernel() != nullptr) launches.push_back(number);
  }
  // The largest first, so that the threads finish together.
  std::ranges::stable_sort(launches, std::greater{},
                           [&](std::size_t number) { return plan_.steps[number].kernel()->code.size(); });
  try {
    support::parallel_for_each(launches.size(), [&](std::size_t turn) {
      const std::size_t number = launches[turn];
      const plan::Step& step = plan_.steps[number];
      const kernel::Kernel* kernel = step.kernel();
      kernels_[number] = options_.device->load(
          {skeletons::generate(*kernel), plan_.target.language, options_.fast_math, step.name,
           kernel->has(kernel::Code::Call), codegen::calls_libraries(*kernel), kernel->is_large()});
    });
  } catch (const CompileError& error) {
    std::vector<const graph::TextFunction*> functions;
    functions.reserve(plan_.functions.size());
    for (const auto& function : plan_.functions) functions.push_back(function.get());
    codegen::rethrow_with_user_lines(error, functions);
  }
}

PlanPtr find_plan(const graph::Signature& signature, const PlanOptions& options) {
  const std::uint64_t hash = signature.hash();
  if (PlanPtr plan = cache().find(hash, signature, options)) return plan;
  return cache().add(hash, std::make_shared<const CachedPlan>(signature, options));
}

std::size_t cached_plan_count() { return cache().size(); }

}  // namespace fusevec::runtime
