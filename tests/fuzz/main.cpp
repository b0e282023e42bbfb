// Runs random programs, fused and not, on several devices, and compares each result with a naive host model.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <span>

#include "derivatives.hpp"
#include "program.hpp"

namespace {

using namespace fuzz;

constexpr std::string_view usage = R"(usage: fuzz [OPTION]...
  --graphs N     how many programs to try (100)
  --seed S       which series of programs (1)
  --first K      the number of the first one (0)
  --device NAME  cpu, simulator or cuda:0; may be repeated (cpu and simulator)
  --derivatives  check grad against finite differences instead
  --plan-only    only call explain, which compiles and runs nothing
  --trace        print each program before it runs
)";

struct Options {
  std::uint64_t graphs = 100;
  std::uint64_t seed = 1;
  std::uint64_t first = 0;
  std::vector<fv::Device> devices;
  bool derivatives = false;
  bool plan_only = false;
  bool trace = false;
};

std::uint64_t parse_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end()) return number;
  throw std::invalid_argument(fmt::format("'{}' is not a whole number", text));
}

fv::Device parse_device(std::string_view name) {
  for (const fv::Device& device : fv::devices()) {
    if (device.name() == name) return device;
  }
  throw std::invalid_argument(fmt::format("there is no device '{}'", name));
}

Options parse(std::span<char*> words) {
  Options options;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const auto value = [&]() -> std::string_view {
      if (++i == words.size()) throw std::invalid_argument(fmt::format("{} needs a value", word));
      return words[i];
    };
    if (word == "--graphs") {
      options.graphs = parse_number(value());
    } else if (word == "--seed") {
      options.seed = parse_number(value());
    } else if (word == "--first") {
      options.first = parse_number(value());
    } else if (word == "--device") {
      options.devices.push_back(parse_device(value()));
    } else if (word == "--derivatives") {
      options.derivatives = true;
    } else if (word == "--plan-only") {
      options.plan_only = true;
    } else if (word == "--trace") {
      options.trace = true;
    } else {
      throw std::invalid_argument(fmt::format("unknown option '{}'", word));
    }
  }
  if (options.devices.empty()) options.devices = {fv::Device::cpu(), fv::Device::simulator()};
  return options;
}

bool derivatives_pass(const Options& options, std::uint64_t number) {
  return std::ranges::all_of(options.devices, [&](const fv::Device& device) {
    const fv::Scope scope({.device = device});
    if (options.trace) fmt::print(stderr, "// function {} on {}\n", number, device.name());
    const std::optional<std::string> failure = derivatives::check(options.seed, number, !options.plan_only);
    if (failure) {
      fmt::print(
          "FAILED function {} on {}: {}To repeat: fuzz --derivatives --seed {} --first {} --graphs 1\n\n",
          number, device.name(), *failure, options.seed, number);
    }
    return !failure;
  });
}

bool passes(const Options& options, std::uint64_t number) {
  if (options.derivatives) return derivatives_pass(options, number);
  const Program program = random_program(options.seed, number);
  for (const fv::Device& device : options.devices) {
    for (const bool fuse : {true, false}) {
      const Setting setting{device, fuse, !options.plan_only};
      const std::string where =
          fmt::format("graph {} on {}, {}", number, device.name(), fuse ? "fused" : "unfused");
      if (options.trace) fmt::print(stderr, "// {}\n", where);
      const std::optional<Failure> failure = check(program, setting, options.trace);
      if (!failure) continue;
      const Failure smallest = shrink(program, setting, *failure);
      fmt::print("FAILED {}: {}\n{}To repeat: fuzz --seed {} --first {} --graphs 1{}\n\n", where,
                 smallest.what, smallest.listing, options.seed, number,
                 options.plan_only ? " --plan-only" : "");
      return false;
    }
  }
  return true;
}

}  // namespace

int main(int count, char** words) {
  Options options;
  try {
    options = parse({words + 1, words + count});
  } catch (const std::invalid_argument& error) {
    fmt::print(stderr, "fuzz: {}\n{}", error.what(), usage);
    return 2;
  }
  const std::uint64_t report_every = std::max<std::uint64_t>(options.graphs / 10, 10);
  std::uint64_t failures = 0;
  for (std::uint64_t done = 1; done <= options.graphs; ++done) {
    if (!passes(options, options.first + done - 1)) ++failures;
    if (done % report_every == 0 || done == options.graphs) {
      fmt::print("{} of {} graphs, {} failed\n", done, options.graphs, failures);
    }
    std::fflush(stdout);
  }
  return failures == 0 ? 0 : 1;
}
