// A plan as people and Graphviz read it.

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "fusevec/plan.hpp"
#include "runtime/explanation.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec {
namespace {

using detail::Explanation;
using fmt::format;
using kernel::SlotId;
using plan::EndReason;
using plan::Step;
using plan::Write;
using support::none;

constexpr std::size_t most_listed = 12;

std::string counted(std::size_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// A user's name may hold anything.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result;
}

std::string length_text(const Explanation& explanation, kernel::DomainId domain) {
  const graph::LengthKind kind = explanation.plan.domains[domain].length_kind;
  if (kind == graph::LengthKind::Unbounded) return "?";
  return format("{}{}", kind == graph::LengthKind::Host ? "" : "up to ", explanation.bound(domain));
}

std::string slot_text(const Explanation& explanation, SlotId number) {
  const plan::Slot& slot = explanation.plan.slots[number];
  const std::string length =
      slot.domain == none ? "" : format("[{}]", slot.shape.value_or(length_text(explanation, slot.domain)));
  return format("{}: {}{}", slot.name, graph::info(slot.type).name, length);
}

std::string kind_text(const Step& step) {
  if (step.is<plan::RadixSort>()) return "radix sort";
  if (step.is<plan::Matmul>()) return "matrix product";
  if (step.is<plan::MergeRounds>()) return "merge sort";
  const kernel::Kernel& kernel = *step.kernel();
  std::vector<std::string_view> parts;
  if (!kernel.state().fields.empty() || kernel.lines() != nullptr) parts.push_back(kernel.skeleton->name);
  if (!kernel.early.filters.empty()) parts.emplace_back("filter");
  if (!kernel.main.scatters.empty()) parts.emplace_back("scatter");
  if (!kernel.total().fields.empty()) parts.emplace_back("reduce");
  return parts.empty() ? std::string(kernel.skeleton->name) : format("{}", fmt::join(parts, " + "));
}

std::vector<SlotId> inputs_of(const Step& step) {
  std::vector<SlotId> slots = step.reads;
  for (const Write& write : step.writes) {
    if (write.from != none && std::count(slots.begin(), slots.end(), write.from) == 0)
      slots.push_back(write.from);
  }
  return slots;
}

std::string reason_text(const Step& step) {
  const std::string& awaited = step.awaited;
  switch (step.ends) {
    case EndReason::Total: return format("{} is only known once the kernel has ended", awaited);
    case EndReason::Moved:
      return format("{}, so {} must be complete before it is read",
                    step.is<plan::Matmul>() ? "it is a library's call" : "it moves elements", awaited);
    case EndReason::OtherPositions: return format("{} is read at other positions", awaited);
    case EndReason::NeededWhole:
      return format("a sort, a merge, a search or a matrix product needs all of {}", awaited);
    case EndReason::ScatterBase: return format("a scatter starts from all of {}", awaited);
    case EndReason::Overwritten:
      return format("{} must be complete before a scatter overwrites what it reads", awaited);
    case EndReason::SecondLookBack:
      return format("{} comes from a scan and feeds another scan or a filter", awaited);
    case EndReason::OtherLines:
      return awaited.empty() ? "the next kernel does not walk the same lines"
                             : format("{} is read by work that does not walk the same lines", awaited);
    case EndReason::Unfused: return "fusion is switched off";
    case EndReason::Full: return "it is as large as a kernel should be";
    case EndReason::GroupTotals: return "the totals of groups share no kernel with a scan or a filter";
    case EndReason::OtherSegments: return "the next kernel does not have the same segments";
    case EndReason::StandsAlone: return "a sort, a merge or a matrix product shares no kernel";
    case EndReason::OtherLength: return "the next kernel walks another length";
    case EndReason::OtherWork: return "the next kernel must wait for other work";
    case EndReason::Complete: break;
  }
  return "all results are complete";
}

std::string_view reason_text(plan::WaitReason reason) {
  if (reason == plan::WaitReason::ToSort) return "which a sort needs";
  return reason == plan::WaitReason::ToLaunch ? "as it knows no bound to launch by"
                                              : "as it knows no close bound to allocate by";
}

std::string title_of(const Explanation& explanation, std::size_t step) {
  return format("{}kernel {}", explanation.is_part(step) ? "part of " : "",
                explanation.numbers[step].value_or(0));
}

void print_kernel(std::ostream& out, const Explanation& explanation, std::size_t step_number) {
  const plan::Plan& plan = explanation.plan;
  const Step& step = plan.steps[step_number];
  const std::string title = title_of(explanation, step_number);
  out << (step.domain == none ? format("{}: single values\n", title)
                              : format("{}: {} over {} elements\n", title, kind_text(step),
                                       length_text(explanation, step.domain)));
  std::vector<std::string> reads;
  for (const SlotId slot : inputs_of(step)) reads.push_back(slot_text(explanation, slot));
  if (reads.size() > most_listed) {
    reads[most_listed - 1] = format("and {} more", reads.size() - most_listed + 1);
    reads.resize(most_listed);
  }
  out << format("  reads   {}\n", reads.empty() ? "nothing" : format("{}", fmt::join(reads, ", ")));
  for (const Write& write : step.writes) {
    const std::string& formula = plan.slots[write.slot].formula;
    const std::string reuse = write.start == Write::Start::TakenOver
                                  ? format("  (in place of {})", plan.slots[write.from].name)
                                  : "";
    out << format("  writes  {}{}{}{}\n", slot_text(explanation, write.slot), formula.empty() ? "" : " = ",
                  formula, reuse);
  }
  if (step.kernel() != nullptr && !step.kernel()->state().fields.empty()) {
    out << "  fuses   what uses its results at the same position, as its epilogue\n";
  }
  if (explanation.probes(step)) out << "  waits   to learn which bits of the keys vary\n";
  out << format("  ends    because {}\n", reason_text(step));
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Plan& plan) {
  const Explanation& explanation = *plan.explanation_;
  out << format("{} on {}, {}, {} moved\n", counted(plan.kernel_count(), "kernel"), explanation.device,
                counted(plan.host_waits(), "host wait"), counted(plan.bytes_moved(), "byte"));
  const std::vector<Step>& steps = explanation.plan.steps;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (const auto* wait = std::get_if<plan::Wait>(&steps[k].action)) {
      out << format("wait: the host reads the length {}, {}\n", explanation.plan.slots[wait->length].name,
                    reason_text(wait->reason));
    } else {
      print_kernel(out, explanation, k);
    }
  }
  return out;
}

std::string Plan::to_dot() const {
  const plan::Plan& plan = explanation_->plan;
  std::string text = "digraph plan {\n  node [fontname=\"sans-serif\"];\n";
  for (const SlotId slot : plan.slots.keys()) {
    if (!plan.slots[slot].name.empty())
      text += format("  slot{} [label=\"{}\"];\n", slot.number(), escaped(slot_text(*explanation_, slot)));
  }
  for (std::size_t k = 0; k < plan.steps.size(); ++k) {
    const Step& step = plan.steps[k];
    const std::string label = step.is<plan::Wait>() ? "host wait"
                                                    : format("{}: {}\\n{}", title_of(*explanation_, k),
                                                             kind_text(step), escaped(step.name));
    text += format("  step{} [shape=box, style=filled, label=\"{}\"];\n", k, label);
    for (const SlotId slot : inputs_of(step)) text += format("  slot{} -> step{};\n", slot.number(), k);
    for (const Write& write : step.writes) text += format("  step{} -> slot{};\n", k, write.slot.number());
  }
  return text + "}\n";
}

}  // namespace fusevec
