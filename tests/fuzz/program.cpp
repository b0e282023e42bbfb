#include "program.hpp"

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "builder.hpp"

namespace fuzz {
namespace {

using Roots = std::vector<Value>;

/// The last value, and up to two earlier ones, so that plans have several results.
Roots narrow_roots(Builder& builder) {
  const std::deque<Value>& all = builder.values();
  Roots roots;
  for (auto value = all.rbegin(); value != all.rend() && roots.size() < 3; ++value) {
    if (roots.empty() || builder.one_in(2)) roots.push_back(*value);
  }
  return roots;
}

Roots build(Builder& builder, const Program& program) {
  for (const std::uint64_t step : program.steps) builder.add_step(step);
  Roots roots =
      program.width > 0 ? builder.add_wide_step(program.wide_step, program.width) : narrow_roots(builder);
  builder.note(fmt::format("evaluate({});", names_of(roots)));
  return roots;
}

std::string difference(const Value& expected, const Cells& actual) {
  if (actual.size() != expected.cells.size()) {
    return fmt::format("{} has {} elements, not {}", expected.name, actual.size(), expected.size());
  }
  const auto [got, wanted] = std::mismatch(actual.begin(), actual.end(), expected.cells.begin(), identical);
  if (got == actual.end()) return "";
  return fmt::format("{}[{}] is {}, not {}", expected.name, got - actual.begin(),
                     text(expected.element(), *got), text(expected.element(), *wanted));
}

std::string check_results(const Roots& roots) {
  const auto reported = [&](const fv::Error& error) {
    const bool clean =
        std::all_of(roots.begin(), roots.end(), [](const Value& root) { return root.clean(); });
    return clean ? fmt::format("a fault where none is due: {}", error.what()) : "";
  };
  std::vector<Cells> results;
  try {
    results = results_of(arrays_of(roots));
    fv::synchronize();
  } catch (const fv::IndexError& error) {
    return reported(error);
  } catch (const fv::ValueError& error) {
    return reported(error);
  }
  for (std::size_t i = 0; i < roots.size(); ++i) {
    if (any_fault(roots[i].cells)) return fmt::format("a fault in {} is not reported", roots[i].name);
    if (std::string wrong = difference(roots[i], results[i]); !wrong.empty()) return wrong;
  }
  return "";
}

std::string check_plan(const Roots& roots) {
  const auto describe = [&] {
    const fv::Plan plan = plan_of(arrays_of(roots));
    std::ostringstream out;
    out << plan << plan.to_dot();
    for (std::size_t i = 0; i < plan.kernel_count(); ++i) out << plan.source(i);
    return out.str();
  };
  const std::int64_t launches = fv::stats().launches;
  const std::string first = describe();
  if (describe() != first) return "the same graph gave two plans";
  return fv::stats().launches == launches ? "" : "explain launched a kernel";
}

/// A program that faults in two kernels must not pass the second fault on to the next program.
void drop_faults() {
  for (bool pending = true; pending;) {
    try {
      fv::synchronize();
      pending = false;
    } catch (const fv::IndexError&) {
      continue;
    } catch (const fv::ValueError&) {
      continue;
    }
  }
}

}  // namespace

Program random_program(std::uint64_t seed, std::uint64_t number) {
  std::mt19937_64 random(seed << 32 ^ number);
  // Mostly a few of the simulator's tiles; sometimes next to nothing, or several of the CPU's chunks.
  constexpr std::array<std::uint64_t, 12> longest{2,   9,     40,    40,    300,   300,
                                                  300, 1'100, 1'100, 1'100, 5'000, 70'000};
  const std::uint64_t end = longest[random() % longest.size()];
  Program program{static_cast<Index>(random() % end)};
  const std::uint64_t most_steps = random() % 3 == 0 ? 24 : 8;
  program.steps.resize(2 + random() % most_steps);
  for (std::uint64_t& step : program.steps) step = random();
  if (random() % 8 == 0) {
    program.length %= 1'100;
    program.steps.resize(random() % 3);
    program.width = 2 + static_cast<Index>(random() % 99);
    program.wide_step = random();
  }
  return program;
}

Graph graph_of(const Program& program) {
  Builder builder(program.length, false);
  const std::vector<Array> results = arrays_of(build(builder, program));
  std::vector<Array> unused = builder.inputs(), inputs;
  for (const Array& result : results) {
    const auto same_type = [&](const Array& input) { return input.type() == result.type(); };
    const auto found = std::find_if(unused.begin(), unused.end(), same_type);
    if (found == unused.end()) break;
    inputs.push_back(*found);
    unused.erase(found);
  }
  return {fields_of(results), fields_of(inputs)};
}

std::optional<Failure> check(const Program& program, const Setting& setting, bool trace) {
  const fv::Scope scope({.device = setting.device, .fuse = setting.fuse});
  Builder builder(program.length, setting.executes);
  std::string wrong;
  try {
    const Roots roots = build(builder, program);
    if (roots.empty()) return std::nullopt;
    if (trace) std::fputs(builder.listing().c_str(), stderr);
    wrong = setting.executes ? check_results(roots) : check_plan(roots);
    drop_faults();
  } catch (const std::exception& error) {
    wrong = fmt::format("it threw: {}", error.what());
  }
  return wrong.empty() ? std::nullopt : std::optional(Failure{wrong, builder.listing()});
}

Failure shrink(Program program, const Setting& setting, Failure failure) {
  const auto adopt = [&](const Program& candidate) {
    const std::optional<Failure> still = check(candidate, setting, false);
    if (still) {
      program = candidate;
      failure = *still;
    }
    return still.has_value();
  };
  for (Index i = std::ssize(program.steps) - 1; i >= 0; --i) {
    Program shorter = program;
    shorter.steps.erase(shorter.steps.begin() + i);
    adopt(shorter);
  }
  for (Index Program::*size : {&Program::length, &Program::width}) {
    Program smaller = program;
    smaller.*size = 1;
    while (smaller.*size < program.*size && !adopt(smaller)) smaller.*size = 3 * smaller.*size + 1;
  }
  return failure;
}

}  // namespace fuzz
