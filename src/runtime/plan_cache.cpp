#include "runtime/plan_cache.hpp"

#include <algorithm>
#include <list>
#include <unordered_map>

#include "codegen/prelude.hpp"
#include "codegen/text_function.hpp"
#include "skeletons/skeleton.hpp"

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

device::Source source_of(const plan::Step& step, bool fast_math, bool is_one_of_many) {
  const kernel::Kernel& kernel = *step.kernel();
  const bool calls_libraries = codegen::calls_libraries(kernel);
  // Other passes could round differently, or call other versions of a function.
  const bool may_hurry =
      kernel.target.is_cpu() && kernel.needs_few_passes() && !fast_math && !calls_libraries;
  return {.text = skeletons::generate(kernel),
          .language = kernel.target.language,
          .fast_math = fast_math,
          .name = step.name,
          .has_user_text = kernel.has(kernel::Code::Call),
          .calls_libraries = calls_libraries,
          .is_large = kernel.is_large(),
          .is_hurried = is_one_of_many && may_hurry,
          .library = skeletons::library_of(kernel)};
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
  std::vector<std::size_t> launches;
  for (std::size_t number = 0; number < plan_.steps.size(); ++number) {
    if (plan_.steps[number].kernel() != nullptr) launches.push_back(number);
  }
  try {
    const bool are_many = std::ssize(launches) >= kernel::tuning_cpu.kernels_to_hurry;
    std::vector<device::Source> sources(launches.size());
    std::ranges::transform(launches, sources.begin(), [&](std::size_t number) {
      return source_of(plan_.steps[number], options_.fast_math, are_many);
    });
    const std::vector<device::ExecutablePtr> loaded = options_.device->load_all(sources);
    kernels_.resize(plan_.steps.size());
    for (std::size_t k = 0; k < loaded.size(); ++k) kernels_[launches[k]] = loaded[k];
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
