#include <fmt/core.h>

#include <algorithm>

#include "codegen/source.hpp"
#include "fusevec/detail/runtime.hpp"
#include "fusevec/errors.hpp"
#include "runtime/bounds.hpp"
#include "runtime/context.hpp"
#include "runtime/explanation.hpp"
#include "runtime/request.hpp"

namespace fusevec {
namespace {

using plan::Step;

bool is_kernel(const Step& step) { return step.action != Step::Action::Wait; }

/// The elements of a slot that a step touches, counting each once.
Index touched(const detail::Explanation& explanation, const Step& step, int slot) {
  const plan::Plan& plan = explanation.plan();
  const Index all = explanation.bound(plan.slots[slot].domain);
  const bool may_touch_all = step.kernel == plan::none || plan.kernels[step.kernel].has(plan::Code::Loop) ||
                             plan.kernels[step.kernel].has(plan::Code::Inner);
  return may_touch_all ? all : std::min(all, std::max<Index>(1, explanation.bound(step.domain)));
}

}  // namespace

Plan detail::explain(std::span<const Ref> roots) {
  const runtime::Request request(roots);
  const runtime::Context context = runtime::current_context(request.place());
  Explanation explanation{
      runtime::find_plan(request.walk().signature(), {&context.device, context.fuse, context.fast_math})};
  const runtime::Bounds bounds(explanation.plan(), request.walk().nodes());
  for (int domain = 0; domain < static_cast<int>(explanation.plan().domains.size()); ++domain) {
    const std::vector<plan::Domain>& domains = explanation.plan().domains;
    const bool unknown = domains[bounding_domain(domains, domain)].extent == graph::Extent::Unbounded;
    explanation.bounds.push_back(unknown ? 0 : bounds.of(domain));
  }
  return Plan(std::make_shared<const Explanation>(std::move(explanation)));
}

bool detail::Explanation::probes(const Step& step) const {
  const bool gpu = plan().target.language == plan::Target::Language::Cuda && plan().target.architecture != 0;
  return gpu && step.action == Step::Action::RadixSort && bound(step.domain) >= device::sort_probe_threshold;
}

Plan::Plan(std::shared_ptr<const detail::Explanation> explanation) : explanation_(std::move(explanation)) {}

std::size_t Plan::kernel_count() const {
  const std::vector<Step>& steps = explanation_->plan().steps;
  return std::count_if(steps.begin(), steps.end(), is_kernel);
}

std::size_t Plan::host_waits() const {
  const std::vector<Step>& steps = explanation_->plan().steps;
  return std::count_if(steps.begin(), steps.end(),
                       [&](const Step& step) { return !is_kernel(step) || explanation_->probes(step); });
}

std::uint64_t Plan::bytes_moved() const {
  const plan::Plan& plan = explanation_->plan();
  std::uint64_t bytes = 0;
  for (const Step& step : plan.steps) {
    const auto count = [&](int slot, Index elements) {
      bytes += elements * graph::size_of(plan.slots[slot].type);
    };
    for (const int slot : step.reads) count(slot, touched(*explanation_, step, slot));
    for (const Step::Write& write : step.writes) {
      const int passes = write.start == Step::Start::Copied ? 2 : write.start == Step::Start::Zeroed ? 1 : 0;
      count(write.slot, touched(*explanation_, step, write.slot) +
                            passes * explanation_->bound(plan.slots[write.slot].domain));
    }
  }
  return bytes;
}

std::string Plan::source(std::size_t i) const {
  const plan::Plan& plan = explanation_->plan();
  std::size_t number = 0;
  for (const Step& step : plan.steps) {
    if (!is_kernel(step) || number++ != i) continue;
    if (step.kernel == plan::none) return "// A radix sort, which is compiled into the library.\n";
    return codegen::generate(plan, plan.kernels[step.kernel]);
  }
  throw IndexError(
      fmt::format("Plan::source: there is no kernel {}, as the plan has {}; count from 0", i, number));
}

}  // namespace fusevec
