#include "program.hpp"

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "builder.hpp"

namespace fuzz {
namespace {

/// The last value, and up to two earlier ones as doubles, so that plans have several results.
struct Roots {
  std::vector<Value> values;
  std::vector<Expr<double>> others;
};

Roots roots_of(Builder& builder) {
  const std::deque<Value>& all = builder.values();
  Roots roots{{all.back()}};
  std::string code = all.back().name;
  for (auto value = all.rbegin() + 1; value != all.rend() && roots.others.size() < 2; ++value) {
    if (!value->element().in(reals | Bool) || builder.one_in(2)) continue;
    Value& root = roots.values.emplace_back(*value);
    root.lazy =
        with_type<reals | Bool>(value->type(), [&]<class T>() { return fv::cast<double>(value->as<T>()); });
    for (Cell& cell : root.cells) cell.first = static_cast<double>(cell.first);
    roots.others.push_back(root.as<double>());
    code += fmt::format(", cast<double>({})", root.name);
  }
  builder.note(fmt::format("evaluate({});", code));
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
        std::all_of(roots.values.begin(), roots.values.end(), [](const Value& root) { return root.clean(); });
    return clean ? fmt::format("a fault where none is due: {}", error.what()) : "";
  };
  std::vector<Cells> results;
  try {
    results = results_of(roots.values.front().lazy, roots.others);
    fv::synchronize();
  } catch (const fv::IndexError& error) {
    return reported(error);
  } catch (const fv::ValueError& error) {
    return reported(error);
  }
  for (std::size_t i = 0; i < roots.values.size(); ++i) {
    if (any_fault(roots.values[i].cells))
      return fmt::format("a fault in {} is not reported", roots.values[i].name);
    if (std::string wrong = difference(roots.values[i], results[i]); !wrong.empty()) return wrong;
  }
  return "";
}

std::string check_plan(const Roots& roots) {
  const auto describe = [&] {
    const fv::Plan plan = plan_of(roots.values.front().lazy, roots.others);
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
  return program;
}

std::optional<Failure> check(const Program& program, const Setting& setting, bool trace) {
  const fv::Scope scope({.device = setting.device, .fuse = setting.fuse});
  Builder builder(program.length, setting.executes);
  std::string wrong;
  try {
    for (const std::uint64_t step : program.steps) builder.add_step(step);
    if (builder.values().empty()) return std::nullopt;
    const Roots roots = roots_of(builder);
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
  Index length = 1;
  while (length < program.length && !adopt({length, program.steps})) length = 3 * length + 1;
  return failure;
}

}  // namespace fuzz
