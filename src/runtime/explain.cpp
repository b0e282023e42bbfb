#include <fmt/core.h>

#include <algorithm>

#include "fusevec/detail/runtime.hpp"
#include "fusevec/errors.hpp"
#include "plan/number_kernels.hpp"
#include "runtime/bounds.hpp"
#include "runtime/context.hpp"
#include "runtime/explanation.hpp"
#include "runtime/request.hpp"
#include "skeletons/skeleton.hpp"
#include "support/shelter.hpp"

namespace fusevec {
namespace {

using kernel::SlotId;
using plan::Step;
using Start = plan::Write::Start;

/// The elements of a slot that a step touches, counting each once.
Index touched(const detail::Explanation& explanation, const Step& step, SlotId slot) {
  const plan::Plan& plan = explanation.plan;
  const Index all = explanation.bound(plan.slots[slot].domain);
  const kernel::Kernel* own = step.kernel();
  const bool may_touch_all = own == nullptr || own->has(kernel::Code::Loop) || own->has(kernel::Code::Inner);
  return may_touch_all ? all : std::min(all, std::max<Index>(1, explanation.bound(step.domain)));
}

std::string source_of(const Step& step) {
  if (step.is<plan::Matmul>()) return "// A matrix product, which the device's BLAS computes.\n";
  if (step.kernel() == nullptr) return "// A radix sort, which is compiled into the library.\n";
  std::string source;
  support::sheltered([&] { source = skeletons::generate(*step.kernel()); });
  return source;
}

}  // namespace

detail::Explanation::Explanation(const runtime::Request& request) {
  const runtime::Context context = runtime::current_context(request.place());
  const graph::Walk& walk = request.walk();
  device = context.device.label();
  support::sheltered([&] {
    plan = plan::make_plan(walk.signature(), context.device.target(), {context.fuse, context.fast_math},
                           nullptr, walk.nodes());
  });
  numbers = plan::number_kernels(plan);
  const runtime::Bounds known(plan, walk.nodes());
  for (const kernel::DomainId domain : plan.domains.keys()) {
    const bool has_bound =
        can_launch_by_bound(plan.domains[bounding_domain(plan.domains, domain)].length_kind);
    bounds.add(has_bound ? known.of(domain) : 0);
  }
}

Plan detail::explain(std::span<const Ref> roots) { return explain(roots, {}); }

Plan detail::explain(std::span<const Ref> roots, std::span<const Ref* const> destinations) {
  return Plan(std::make_shared<const Explanation>(runtime::Request(roots, destinations)));
}

std::uint64_t detail::Explanation::bytes_of(const Step& step) const {
  std::uint64_t bytes = 0;
  const auto count = [&](SlotId slot, Index elements) {
    bytes += elements * graph::size_of(plan.slots[slot].type);
  };
  for (const SlotId slot : step.reads) count(slot, touched(*this, step, slot));
  for (const plan::Write& write : step.writes) {
    const int passes = write.start == Start::Copied ? 2 : write.start == Start::Zeroed ? 1 : 0;
    count(write.slot, touched(*this, step, write.slot) + passes * bound(plan.slots[write.slot].domain));
  }
  return bytes;
}

bool detail::Explanation::is_part(std::size_t step) const {
  return std::count(numbers.begin() + static_cast<Index>(step), numbers.end(), numbers[step]) > 1;
}

bool detail::Explanation::probes(const Step& step) const {
  return plan.target.architecture && step.is<plan::RadixSort>() &&
         bound(step.domain) >= device::sort_probe_threshold;
}

Plan::Plan(std::shared_ptr<const detail::Explanation> explanation) : explanation_(std::move(explanation)) {}

std::size_t Plan::kernel_count() const {
  std::size_t count = 0;
  for (const auto& number : explanation_->numbers) count = std::max(count, number ? *number + 1 : 0);
  return count;
}

std::size_t Plan::host_waits() const {
  const std::vector<Step>& steps = explanation_->plan.steps;
  return std::count_if(steps.begin(), steps.end(),
                       [&](const Step& step) { return step.is<plan::Wait>() || explanation_->probes(step); });
}

std::uint64_t Plan::bytes_moved() const {
  std::uint64_t bytes = 0;
  for (const Step& step : explanation_->plan.steps) bytes += explanation_->bytes_of(step);
  return bytes;
}

std::string Plan::source(std::size_t i) const {
  const auto& numbers = explanation_->numbers;
  const auto parts = std::count(numbers.begin(), numbers.end(), i);
  if (parts == 0) {
    throw IndexError(fmt::format("Plan::source: there is no kernel {}, as the plan has {}; count from 0", i,
                                 kernel_count()));
  }
  std::string text;
  for (std::size_t k = 0, part = 0; k < numbers.size(); ++k) {
    if (numbers[k] != i) continue;
    if (parts > 1) text += fmt::format("// Part {} of {}\n", ++part, parts);
    text += source_of(explanation_->plan.steps[k]);
  }
  return text;
}

}  // namespace fusevec
