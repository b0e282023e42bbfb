#include "plan/print.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernel/print.hpp"
#include "skeletons/skeleton.hpp"

namespace fusevec::plan {
namespace {

using fmt::format;

#define FUSEVEC_NAME(type, name) \
  case type::name: return #name;

std::string_view name_of(Once once) {
  switch (once) {
    // clang-format off
    FUSEVEC_NAME(Once, Boundary) FUSEVEC_NAME(Once, InMemory) FUSEVEC_NAME(Once, Costly) FUSEVEC_NAME(Once, TooLarge)
    FUSEVEC_NAME(Once, Inexact)
    FUSEVEC_NAME(Once, TooDeep) FUSEVEC_NAME(Once, Unfused) FUSEVEC_NAME(Once, BeforeOverwrite)
    case Once::No: break;  // clang-format on
  }
  return "No";
}

std::string_view name_of(EndReason reason) {
  using E = EndReason;
  switch (reason) {
    // clang-format off
    FUSEVEC_NAME(E, Total) FUSEVEC_NAME(E, Moved) FUSEVEC_NAME(E, OtherPositions) FUSEVEC_NAME(E, NeededWhole)
    FUSEVEC_NAME(E, ScatterBase) FUSEVEC_NAME(E, Overwritten) FUSEVEC_NAME(E, SecondLookBack) FUSEVEC_NAME(E, Unfused)
    FUSEVEC_NAME(E, GroupTotals)
    FUSEVEC_NAME(E, Full) FUSEVEC_NAME(E, OtherSegments) FUSEVEC_NAME(E, StandsAlone) FUSEVEC_NAME(E, OtherLength)
    FUSEVEC_NAME(E, OtherWork) FUSEVEC_NAME(E, OtherLines)
    case E::Complete: break;  // clang-format on
  }
  return "Complete";
}

std::string text_of(const Delay& delay) {
  return delay.term ? format("{} of {}", name_of(delay.reason), delay.term)
                    : std::string(name_of(delay.reason));
}

std::string type_of(Type type, DomainId domain) {
  return format("{}{}", graph::info(type).name, domain ? format("[{}]", domain) : "");
}

std::string head_of(const Term& term) {
  if (term.kind() == Kind::Operation) return std::string(graph::info(term.op()).name);
  if (term.kind() == Kind::Literal) return format("Literal {:#x}", term.number);
  if (term.kind() == Kind::Field) return format("Field {}", term.header.detail);
  if (term.is_bound) return format("Length of {}", term.origin);
  if (term.has(graph::Passed))
    return format("{} {}{}", graph::info(term.kind()).name, term.origin, term.donated ? " donated" : "");
  return std::string(graph::info(term.kind()).name);
}

/// A line for each term of which `describe` has something to say.
template <class Describe>
std::string lines(const Program& program, Describe describe) {
  std::string text;
  for (const TermId t : program.terms.keys()) {
    if (const std::string words = describe(t); !words.empty()) text += format("{}:{}\n", t, words);
  }
  return text;
}

std::string word_if(bool holds, std::string_view word) { return holds ? format(" {}", word) : ""; }

std::string text_of(const Write& write) {
  switch (write.start) {
    case Write::Start::Zeroed: return format("{} zeroed", write.slot);
    case Write::Start::Copied: return format("{} copied from {}", write.slot, write.from);
    case Write::Start::TakenOver: return format("{} in place of {}", write.slot, write.from);
    case Write::Start::Fresh: break;
  }
  return format("{}", write.slot);
}

std::string heading_of(const Step& step) {
  std::vector<std::string> writes(step.writes.size());
  std::transform(step.writes.begin(), step.writes.end(), writes.begin(),
                 [](const Write& write) { return text_of(write); });
  const std::string_view action = step.is<Wait>()        ? "wait"
                                  : step.is<RadixSort>() ? "radix sort"
                                  : step.is<Matmul>()    ? "matmul"
                                                         : step.kernel()->skeleton->name;
  return format("{} over {}: reads [{}], writes [{}]", action, step.domain, fmt::join(step.reads, ", "),
                fmt::join(writes, ", "));
}

}  // namespace

std::string print(const Program& program) {
  // Only what the results need: a pass leaves behind the terms that it has replaced.
  const Uses uses = find_uses(program);
  std::string text = lines(program, [&](TermId t) -> std::string {
    const Term& term = program[t];
    if (!uses[t].live) return "";
    const std::string operands = term.operands.empty() ? "" : format("({})", fmt::join(term.operands, ", "));
    return format(" {}{}{}", term.header.fields == 0 ? type_of(term.type(), term.domain) + " = " : "",
                  head_of(term), operands);
  });
  for (const Program::Root& root : program.roots)
    text +=
        format("result {}{}\n", root.term, root.destination ? format(" replaces {}", root.destination) : "");
  return text;
}

std::string print(const Program& program, const Uses& uses) {
  return lines(program, [&](TermId t) {
    const Use& use = uses[t];
    return word_if(use.root, "root") + word_if(use.is_shared(), "shared") +
           word_if(use.discardable, "discardable") + word_if(use.in_memory, "in_memory") +
           word_if(use.other_positions != 0, "elsewhere") + word_if(use.often, "often") +
           word_if(use.in_loop, "in_loop");
  });
}

std::string print(const Program&, const Overwrites& overwrites) {
  std::string text;
  for (const auto& [scatter, first] : overwrites)
    text += format("{}: after {}\n", scatter, fmt::join(first, ", "));
  return text;
}

std::string print(const Program& program, const Marks& marks) {
  return lines(program, [&](TermId t) {
    return word_if(marks[t].once(), name_of(marks[t].why_once)) + word_if(marks[t].loops, "loops");
  });
}

std::string print(const Program& program, const Marks& marks, const Placements& placements) {
  return lines(program, [&](TermId t) -> std::string {
    const Placement& own = placements[t];
    if (!is_unit(program, marks, t)) return "";
    return format(" stage {} over {}{}{}", own.stage, own.domain,
                  own.lines ? format(" by the lines of {}", own.lines) : "",
                  own.delay.term ? ", after " + text_of(own.delay) : "");
  });
}

std::string print(const Program&, const Marks&, const Groups& groups) {
  std::string text;
  for (const GroupId g : groups.all.keys()) {
    const Group& own = groups.all[g];
    text += format("{}: {} over {}, ends {}\n", g, fmt::join(own.units, ", "), own.domain, text_of(own.ends));
  }
  return text;
}

std::string print(const Program& program, const Storage& storage) {
  std::string text = lines(program, [&](TermId t) {
    const Home& home = storage.homes[t];
    const auto slot = [](std::string_view use, SlotId id) { return id ? format(" {} {}", use, id) : ""; };
    return slot("input", home.input) + slot("stored", home.value) + slot("faults", home.fault_code);
  });
  for (const GroupId g : storage.waits.keys()) {
    for (const Awaited& each : storage.waits[g])
      text += format("{}: waits for the length of {} in {}\n", g, each.domain, each.wait.length);
  }
  return text;
}

std::string print(const Step& step) {
  return heading_of(step) + "\n" + (step.kernel() != nullptr ? kernel::print(*step.kernel()) : "");
}

std::string print(const Plan& plan) {
  std::string text;
  for (const Step& step : plan.steps) {
    text += heading_of(step) +
            (step.releases.empty() ? "" : format(", releases [{}]", fmt::join(step.releases, ", "))) + "\n";
  }
  return text;
}

}  // namespace fusevec::plan
