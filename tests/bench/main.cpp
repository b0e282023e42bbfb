#include <fmt/core.h>

#include <charconv>
#include <span>
#include <stdexcept>
#include <string_view>

#include "modes.hpp"
#include "programs.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

// The peers count elements with `int`.
constexpr int min_log2_n = 10, max_log2_n = 30;
constexpr int max_budget_ms = 60'000;

std::string usage() {
  std::string text = R"(Usage: tests/bench/run [--avx2] [MODE] [--log2-n N] [--budget-ms T] [NAME...]

Without a mode: fusevec beside its peers, on the named workloads or on all. FUSEVEC_DEVICE picks the device.
  --alone        fusevec's times without the peers', though its results are still checked
  --list         the names of the workloads
  --growth       time for each element as n doubles
  --programs     what the named programs, or all, cost at 1 and 10 times their size; with --tiny, at sizes 1 and 2
  --overhead     the host's time for a warm evaluation; the same as the workload small
  --first        a process's first evaluation, compiled and from the disk cache
  --compile      the time to compile a file that uses fusevec (tests/bench/run only)
  --python       on the CPU, with NumPy and JAX beside the peers; it takes only names (tests/bench/run only)
  --mpi [N]      a Team beside MPI by hand, on 2^N elements a rank, and what it sends (tests/bench/run only)
  --tpch         five queries on the CPU beside DuckDB; --tpch --help has its options (tests/bench/run only)
  --avx2         first: kernels and peers on the CPU use no wider vectors (tests/bench/run only)
  --log2-n N     2^N elements, from 10 to 30; by default 27 on a GPU and 24 on the CPU, and 16 for --programs
  --budget-ms T  how long to sample each figure; by default 200

Workloads:)";
  for (const Workload& workload : workloads(0)) text += " " + workload.name;
  text += " small\n\nPrograms:";
  for (const Program& program : programs()) text += fmt::format(" {}", program.name);
  return text + "\n";
}

int parse_number(std::string_view flag, std::string_view text, int low, int high) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || value < low || value > high) {
    throw std::invalid_argument(
        fmt::format("{} takes a number from {} to {}, not '{}'", flag, low, high, text));
  }
  return value;
}

bool is_name(std::string_view word, bool of_program) {
  return of_program ? std::ranges::count(programs(), word, &Program::name) > 0
                    : std::ranges::count(workloads(0), word, &Workload::name) > 0;
}

bool run(std::span<char*> arguments) {
  Options options;
  std::string_view mode;
  bool small = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    const auto number = [&](int low, int high) {
      return parse_number(word, ++i < arguments.size() ? arguments[i] : "", low, high);
    };
    if (word == "--help" || word == "--list" || word == "--alone" || word == "--growth" ||
        word == "--first" || word == "--programs") {
      mode = word;
    } else if (word == "--overhead" || word == "small") {
      small = true;
    } else if (word == "--tiny") {
      options.tiny = true;
    } else if (word == "--log2-n") {
      options.log2_n = number(min_log2_n, max_log2_n);
    } else if (word == "--budget-ms") {
      options.budget = number(1, max_budget_ms) / 1e3;
    } else if (is_name(word, std::ranges::count(arguments, std::string_view("--programs")) > 0)) {
      options.names.emplace_back(word);
    } else {
      throw std::invalid_argument(
          fmt::format("There is no option '{}', nor such a name for this mode.\n\n{}", word, usage()));
    }
  }

  if (mode == "--help") {
    fmt::print("{}", usage());
    return true;
  }
  if (mode == "--list") {
    for (const Workload& workload : workloads(0)) fmt::print("{}\n", workload.name);
    return true;
  }
  if (mode == "--first") return print_first_evaluations();
  if (mode == "--programs") return print_program_growth(options);
  const Platform platform = open_platform();
  const fv::Scope scope({.stream = platform.stream});
  if (mode == "--alone") return print_alone(platform, options);
  if (mode == "--growth") return print_growth(platform, options);
  if (options.names.empty() && small) return print_overhead(platform, options);
  bool right = print_scoreboard(platform, options);
  if (options.names.empty() || small) {
    fmt::print("\n");
    right &= print_overhead(platform, options);
  }
  return right;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run({argv + 1, argv + argc}) ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
