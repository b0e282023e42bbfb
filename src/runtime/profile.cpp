#include "fusevec/profile.hpp"

#include <fmt/core.h>

#include <chrono>
#include <ostream>

#include "fusevec/detail/runtime.hpp"
#include "graph/build.hpp"
#include "runtime/context.hpp"
#include "runtime/execution.hpp"
#include "runtime/explanation.hpp"
#include "support/shelter.hpp"

namespace fusevec {
namespace {

std::vector<double> time_steps(const runtime::Request& request) {
  const runtime::Context context = runtime::current_context(request.place());
  const auto plan =
      runtime::find_plan(request.walk().signature(), {&context.device, context.fuse, context.fast_math});
  plan->kernels();
  const std::lock_guard lock(context.stream.mutex());
  runtime::Execution execution(*plan, request.walk().nodes(), context.stream);
  std::vector<double> seconds;
  context.stream.wait();
  for (std::size_t step = 0; step < plan->plan().steps.size(); ++step) {
    const auto start = std::chrono::steady_clock::now();
    execution.run_step(step);
    context.stream.wait();
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  context.stream.end_evaluation();
  return seconds;
}

/// Puts the real lengths in place of the bounds, for the domains that the plan uses.
void learn_lengths(detail::Explanation& explanation, const runtime::Request& request) {
  const plan::Plan& plan = explanation.plan;
  support::Table<kernel::DomainId, bool> learnt(plan.domains.size());
  const auto learn = [&](kernel::DomainId domain) {
    if (!domain || learnt[domain]) return;
    const graph::Length& length = request.walk().nodes()[plan.domains[domain].origin.number()]->length;
    explanation.bounds[domain] = detail::size(graph::make_position(length));
    learnt[domain] = true;
  };
  for (const plan::Step& step : plan.steps) learn(step.domain);
  for (const plan::Slot& slot : plan.slots) learn(slot.domain);
}

}  // namespace

Profile detail::profile(std::span<const Ref> roots) {
  const runtime::Request request(roots);
  Profile result;
  if (request.planned().empty()) return result;
  Fields warm_up(roots.begin(), roots.end());
  evaluate(warm_up);
  warm_up.clear();
  std::vector<double> seconds;
  support::sheltered([&] { seconds = time_steps(request); });

  Explanation explanation(request);
  learn_lengths(explanation, request);
  for (const plan::Step& step : explanation.plan.steps) {
    const double own = seconds[result.steps.size()];
    result.steps.push_back({step.is<plan::Wait>() ? "a wait of the host" : step.name, own,
                            explanation.bound(step.domain), explanation.bytes_of(step)});
    result.seconds += own;
  }
  return result;
}

std::ostream& qualified::operator<<(std::ostream& out, const Profile& profile) {
  out << fmt::format("{:>12}  {:>14}  {:>8}  step\n", "microseconds", "elements", "GB/s");
  for (const Profile::Step& step : profile.steps)
    out << fmt::format("{:12.1f}  {:14}  {:8.2f}  {}\n", 1e6 * step.seconds, step.elements,
                       1e-9 * step.bytes_per_second(), step.name);
  return out << fmt::format("{:12.1f}  in all\n", 1e6 * profile.seconds);
}

}  // namespace fusevec
