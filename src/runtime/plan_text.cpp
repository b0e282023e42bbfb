// A plan as people and Graphviz read it.

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "fusevec/plan.hpp"
#include "runtime/explanation.hpp"

namespace fusevec {
namespace {

using detail::Explanation;
using fmt::format;
using graph::Kind;
using plan::none;
using plan::Step;

constexpr std::size_t most_listed = 12;

std::string counted(std::size_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string length_text(const Explanation& explanation, int domain) {
  const graph::Extent extent = explanation.plan().domains[domain].extent;
  if (extent == graph::Extent::Unbounded) return "?";
  return format("{}{}", extent == graph::Extent::Host ? "" : "up to ", explanation.bound(domain));
}

std::string slot_text(const Explanation& explanation, int number) {
  const plan::Slot& slot = explanation.plan().slots[number];
  const std::string length = slot.domain == none ? "" : format("[{}]", length_text(explanation, slot.domain));
  return format("{}: {}{}", slot.name, graph::info(slot.type).name, length);
}

std::string kind_text(const plan::Plan& plan, const Step& step) {
  if (step.action == Step::Action::RadixSort) return "radix sort";
  if (step.action == Step::Action::MergeSort) return "merge sort";
  const plan::Kernel& kernel = plan.kernels[step.kernel];
  if (kernel.skeleton == plan::Skeleton::Merge) return "merge";
  std::vector<std::string_view> parts;
  if (!kernel.state.fields.empty()) {
    parts.emplace_back(kernel.skeleton == plan::Skeleton::Segments ? "segmented reduce" : "scan");
  }
  if (!kernel.filters.empty()) parts.emplace_back("filter");
  if (!kernel.scatters.empty()) parts.emplace_back("scatter");
  if (!kernel.total.fields.empty()) parts.emplace_back("reduce");
  return parts.empty() ? "map" : format("{}", fmt::join(parts, " + "));
}

std::vector<int> inputs_of(const Step& step) {
  std::vector<int> slots = step.reads;
  for (const Step::Write& write : step.writes) {
    if (write.from != none && std::count(slots.begin(), slots.end(), write.from) == 0)
      slots.push_back(write.from);
  }
  return slots;
}

std::string why_needed_whole(const plan::Plan& plan, const Step& reader, int number) {
  const plan::Slot& slot = plan.slots[number];
  if (reader.action == Step::Action::Wait) return format("the host must read the length {}", slot.name);
  if (slot.domain == none) {
    const bool computed_at_end = slot.producer != Kind::Loop && slot.producer != Kind::Argument;
    return format("{} is only known once {}", slot.name,
                  computed_at_end ? "the whole pass has ended" : "it has run");
  }
  if (slot.producer >= Kind::Compact) {
    const char* mover = slot.producer == Kind::Compact   ? "filter"
                        : slot.producer == Kind::Scatter ? "scatter"
                                                         : "sort or merge";
    return format("a {} moves elements, so {} must be complete before it is read", mover, slot.name);
  }
  if (reader.action != Step::Action::Launch ||
      plan.kernels[reader.kernel].skeleton == plan::Skeleton::Merge) {
    return format("a sort or merge needs all of {}", slot.name);
  }
  const std::vector<plan::Binding>& bindings = plan.kernels[reader.kernel].bindings;
  const auto binding = std::find_if(bindings.begin(), bindings.end(), [&](const plan::Binding& each) {
    return each.source == plan::Binding::Source::Address && each.index == number;
  });
  if (binding == bindings.end()) return format("a scatter starts from all of {}", slot.name);
  if (binding->scattered) return format("{} is read at other positions", slot.name);
  if (plan.kernels[reader.kernel].skeleton == plan::Skeleton::Scan && slot.producer == Kind::Scan) {
    return format("{} comes from a scan and feeds another scan or a filter", slot.name);
  }
  return "";
}

std::string why_it_ends(const plan::Plan& plan, std::size_t number) {
  const Step& step = plan.steps[number];
  if (number + 1 == plan.steps.size()) return "all results are complete";
  if (!plan.fused) return "fusion is switched off";
  if (step.cut) return "it is as large as a kernel should be";
  bool feeds = false;
  for (const Step& later : std::span(plan.steps).subspan(number + 1)) {
    for (const int slot : inputs_of(later)) {
      if (std::none_of(step.writes.begin(), step.writes.end(),
                       [&](const auto& write) { return write.slot == slot; }))
        continue;
      feeds = true;
      if (std::string reason = why_needed_whole(plan, later, slot); !reason.empty()) return reason;
    }
  }
  if (feeds) return "what reads its results must also wait for other work";
  return "what follows walks another length or stands alone";
}

void print_kernel(std::ostream& out, const Explanation& explanation, std::size_t step_number,
                  std::size_t number) {
  const plan::Plan& plan = explanation.plan();
  const Step& step = plan.steps[step_number];
  out << (step.domain == none ? format("kernel {}: single values\n", number)
                              : format("kernel {}: {} over {} elements\n", number, kind_text(plan, step),
                                       length_text(explanation, step.domain)));
  std::vector<std::string> reads;
  for (const int slot : inputs_of(step)) reads.push_back(slot_text(explanation, slot));
  if (reads.size() > most_listed) {
    reads[most_listed - 1] = format("and {} more", reads.size() - most_listed + 1);
    reads.resize(most_listed);
  }
  out << format("  reads   {}\n", reads.empty() ? "nothing" : format("{}", fmt::join(reads, ", ")));
  for (const Step::Write& write : step.writes) {
    const std::string& formula = plan.slots[write.slot].formula;
    const std::string reuse = write.start == Step::Start::TakenOver
                                  ? format("  (in place of {})", plan.slots[write.from].name)
                                  : "";
    out << format("  writes  {}{}{}{}\n", slot_text(explanation, write.slot), formula.empty() ? "" : " = ",
                  formula, reuse);
  }
  if (step.kernel != none && !plan.kernels[step.kernel].state.fields.empty()) {
    out << "  fuses   what uses its results at the same position, as its epilogue\n";
  }
  if (explanation.probes(step)) out << "  waits   to learn which bits of the keys vary\n";
  out << format("  ends    because {}\n", why_it_ends(plan, step_number));
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Plan& plan) {
  const Explanation& explanation = *plan.explanation_;
  out << format("{} on {}, {}, {} moved\n", counted(plan.kernel_count(), "kernel"),
                explanation.cached->options().device->label(), counted(plan.host_waits(), "host wait"),
                counted(plan.bytes_moved(), "byte"));
  const std::vector<Step>& steps = explanation.plan().steps;
  for (std::size_t k = 0, kernels = 0; k < steps.size(); ++k) {
    if (steps[k].action != Step::Action::Wait) {
      print_kernel(out, explanation, k, kernels++);
      continue;
    }
    const bool sorts = k + 1 < steps.size() && steps[k + 1].action != Step::Action::Launch;
    out << format("wait: the host reads the length {}, {}\n",
                  explanation.plan().slots[steps[k].reads[0]].name,
                  sorts ? "which a sort needs" : "as it knows no close bound to allocate or launch by");
  }
  return out;
}

std::string Plan::to_dot() const {
  const plan::Plan& plan = explanation_->plan();
  std::string text = "digraph plan {\n  node [fontname=\"sans-serif\"];\n";
  for (int slot = 0; slot < static_cast<int>(plan.slots.size()); ++slot) {
    if (!plan.slots[slot].name.empty())
      text += format("  slot{} [label=\"{}\"];\n", slot, slot_text(*explanation_, slot));
  }
  for (std::size_t k = 0, kernels = 0; k < plan.steps.size(); ++k) {
    const Step& step = plan.steps[k];
    const std::string label = step.action == Step::Action::Wait
                                  ? "host wait"
                                  : format("kernel {}: {}\\n{}", kernels++, kind_text(plan, step), step.name);
    text += format("  step{} [shape=box, style=filled, label=\"{}\"];\n", k, label);
    for (const int slot : inputs_of(step)) text += format("  slot{} -> step{};\n", slot, k);
    for (const Step::Write& write : step.writes) text += format("  step{} -> slot{};\n", k, write.slot);
  }
  return text + "}\n";
}

}  // namespace fusevec
