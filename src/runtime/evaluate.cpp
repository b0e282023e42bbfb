#include <fmt/core.h>

#include "device/deleters.hpp"
#include "fusevec/detail/runtime.hpp"
#include "fusevec/errors.hpp"
#include "graph/derivative.hpp"
#include "graph/form.hpp"
#include "runtime/block.hpp"
#include "runtime/context.hpp"
#include "runtime/execution.hpp"
#include "runtime/lazy_state.hpp"
#include "runtime/memory.hpp"
#include "runtime/request.hpp"
#include "support/shelter.hpp"

namespace fusevec::runtime {
namespace {

std::shared_ptr<const CachedPlan> compiled_plan(const Request& request, const Context& context) {
  auto plan = find_plan(request.walk().signature(), {&context.device, context.fuse, context.fast_math});
  if (!plan->compiled()) watch_for_lazy_state(request.walk());
  plan->kernels();
  return plan;
}

/// Replaces the request's roots by their results. The first may be written to `offered`.
void run(const Request& request, std::span<graph::Ref> roots, device::MemoryPtr offered = nullptr) {
  if (request.planned().empty()) return;
  const Context context = current_context(request.place());
  const auto plan = compiled_plan(request, context);  // before the stream is held

  // The graph must outlive the execution.
  graph::Fields results(request.planned().size());
  {
    const std::lock_guard lock(context.stream.mutex());
    Execution execution(*plan, request.walk().nodes(), context.stream);
    if (offered) {
      context.stream.use(*offered, device::Access::Write);
      execution.offer(std::move(offered));
    }
    execution.run();
    for (std::size_t k = 0; k < results.size(); ++k) results[k] = execution.result(k);
    context.stream.end_evaluation();
  }
  for (std::size_t k = 0; k < results.size(); ++k) {
    graph::Ref& root = roots[request.planned()[k]];
    root = graph::with_shape_of(std::move(results[k]), graph::node(root));
  }
}

void check_room(Index length, Index room) {
  if (length == room) return;
  throw ShapeError(fmt::format(
      "evaluate_into: the expression has {} elements, but the memory has {}; pass its length, or slice it",
      length, room));
}

}  // namespace
}  // namespace fusevec::runtime

namespace fusevec::detail {

void evaluate(std::span<Ref> roots, std::span<const Ref* const> destinations) {
  graph::require_constant(roots);
  device::retry_after_deleters(
      [&] { support::sheltered([&] { runtime::run(runtime::Request(roots, destinations), roots); }); });
}

void prepare(std::span<const Ref> roots) {
  graph::require_constant(roots);
  support::sheltered([&] {
    const runtime::Request request(roots);
    if (!request.planned().empty())
      runtime::compiled_plan(request, runtime::current_context(request.place()));
  });
}

void evaluate_into(void* pointer, Index n, Ref root) {
  graph::require_constant({&root, 1});
  const Type type = graph::type_of(root);
  runtime::check_foreign_memory("evaluate_into", type, pointer, n);
  const bool length_known = !graph::length_of(root).device;
  if (length_known) runtime::check_room(graph::length_of(root).bound, n);

  const runtime::Request request({&root, 1});
  const runtime::Context context = runtime::current_context(request.place());
  const std::size_t bytes = static_cast<std::size_t>(n) * graph::size_of(type);
  const device::MemoryPtr target = context.device.adopt(pointer, bytes, nullptr);
  const bool direct = length_known && reinterpret_cast<std::uintptr_t>(pointer) % 16 == 0 &&
                      !runtime::overlaps(request.walk(), target->address(), bytes);
  device::retry_after_deleters([&] {
    support::sheltered([&] { runtime::run(request, {&root, 1}, direct ? target : nullptr); });
  });

  if (!length_known) runtime::check_room(runtime::settle(root), n);
  const device::MemoryPtr result = runtime::block_of(graph::node(root)).memory();
  if (n == 0 || result->address() == target->address()) return;
  const std::lock_guard lock(context.stream.mutex());
  context.stream.use(*result, device::Access::Read);
  context.stream.use(*target, device::Access::Write);
  context.stream.copy(target->address(), result->address(), bytes);
}

}  // namespace fusevec::detail
