#include "plan/plan.hpp"

#include "plan/choose_forms.hpp"
#include "plan/free_softmax.hpp"
#include "plan/give_names.hpp"
#include "plan/guard_loops.hpp"
#include "plan/import_graph.hpp"
#include "plan/plan_memory.hpp"
#include "plan/print.hpp"
#include "plan/push_filters.hpp"
#include "plan/share_sorts.hpp"
#include "plan/verify.hpp"
#include "plan/widen_factors.hpp"

namespace fusevec::plan {
namespace {

/// Verifies what a pass has given, and adds it to the printout if there is one.
class Checker {
 public:
  explicit Checker(std::string* printout) : printout_(printout) {}

  /// `context` is what the result refers to.
  template <class Result, class... Context>
  Result operator()(std::string_view pass, Result result, const Context&... context) const {
    if (printout_ != nullptr) *printout_ += fmt::format("== {}\n{}", pass, print(context..., result));
    verify(context..., result);
    return result;
  }

 private:
  std::string* printout_;
};

}  // namespace

Plan make_plan(const graph::Signature& signature, const Target& target, Mode mode, std::string* printout,
               std::span<const graph::Node* const> notes) {
  const Checker checked(printout);
  Program program = checked("import_graph", import_graph(signature, notes));
  program = checked("choose_forms", choose_forms(std::move(program), target));
  program = checked("share_sorts", share_sorts(std::move(program)));
  if (mode.fuse) program = checked("push_filters", push_filters(std::move(program)));
  if (mode.fuse) program = checked("free_softmax", free_softmax(std::move(program)));
  program = checked("guard_loops", guard_loops(std::move(program)));
  program = checked("widen_factors", widen_factors(std::move(program), target));

  const Uses uses = checked("find_uses", find_uses(program), program);
  const Overwrites overwrites = checked("order_overwrites", order_overwrites(program, uses), program);
  const Marks marks = checked("mark", mark(program, uses, overwrites, mode, target.is_cpu()), program);
  const Placements placements = checked("stage", stage(program, marks), program, marks);
  const Groups groups = checked("group", group(program, marks, placements, mode.fuse), program, marks);
  const Storage storage = checked("assign_slots", assign_slots(program, marks, groups), program);

  const Layout layout{program, marks, groups, storage};
  Plan plan{.domains = program.domains,
            .slots = storage.slots,
            .outputs = storage.outputs,
            .functions = program.functions,
            .target = target};
  std::vector<TermId> awaited;
  for (const GroupId g : groups.all.keys()) {
    for (const auto& [domain, wait] : storage.waits[g])
      plan.steps.push_back({.action = wait, .domain = domain, .reads = {wait.length}});
    Step step = checked("lower", lower(layout, g, target));
    // Readers that ran first may have computed all its units for themselves.
    if (step.writes.empty()) continue;
    awaited.resize(plan.steps.size());
    awaited.push_back(groups.all[g].ends.term);
    plan.steps.push_back(std::move(step));
  }
  if (!plan.steps.empty()) plan.steps.back().ends = EndReason::Complete;
  return give_names(layout, awaited, checked("plan_memory", plan_memory(std::move(plan))));
}

}  // namespace fusevec::plan
