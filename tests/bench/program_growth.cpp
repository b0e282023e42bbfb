// What a program costs at two sizes, each in a new process with an empty disk cache.

#include <fmt/core.h>

#include <algorithm>
#include <boost/interprocess/anonymous_shared_memory.hpp>
#include <set>

#include "measure.hpp"
#include "modes.hpp"
#include "new_process.hpp"
#include "programs.hpp"

namespace bench {
namespace {

namespace fv = fusevec;

constexpr int default_log2_n = 16;
constexpr Word growth = 10;

struct Costs {
  double first_ms, warm_ms, source_bytes, kernels;
};

/// In all the distinct kernels of a run, without the fixed text that comes before the generated part of each.
std::size_t generated_bytes(const Program& program, const fv::Expr<Word>& x, Word size) {
  std::set<std::string> sources;
  for (Word round = 0; round < program.rounds; ++round) {
    const fv::Plan plan = fv::explain(program.build(x, size, round));
    for (std::size_t i = 0; i < plan.kernel_count(); ++i) sources.insert(plan.source(i));
  }
  std::size_t bytes = 0;
  for (const std::string& source : sources) bytes += source.substr(source.rfind("struct Arguments")).size();
  return bytes;
}

void check(const Program& program, const fv::Expr<Word>& x, const Words& host, Word size) {
  for (Word round = 0; round < program.rounds; ++round) {
    Words all;
    for (const fv::Vector<Word>& result : fv::evaluate(program.build(x, size, round))) {
      const Words words = result.to_host();
      all.insert(all.end(), words.begin(), words.end());
    }
    if (all != program.expected(host, size, round))
      throw std::runtime_error("fusevec and plain loops disagree");
  }
}

Costs measure(const Program& program, Word size, const Options& options) {
  const Platform platform = open_platform();
  const fv::Scope scope({.stream = platform.stream});
  const Words host = scrambled_words(std::size_t{1} << options.log2_n.value_or(default_log2_n));
  const fv::Vector<Word> x(host);
  platform.stream.synchronize();

  const auto run = [&] {
    for (Word round = 0; round < program.rounds; ++round) fv::evaluate(program.build(x, size, round));
    platform.stream.synchronize();
  };
  const double first = host_seconds(run);
  const auto kernels = static_cast<double>(fv::stats().compiles);
  check(program, x, host, size);
  return {first * 1e3, typical_seconds(platform, run, options.budget) * 1e3,
          static_cast<double>(generated_bytes(program, x, size)), kernels};
}

std::optional<Costs> measure_in_new_process(const Program& program, Word size, const Options& options) {
  const TemporaryFolder cache;
  const auto memory = boost::interprocess::anonymous_shared_memory(sizeof(Costs));
  auto* costs = static_cast<Costs*>(memory.get_address());
  const auto work = [&] { *costs = measure(program, size, options); };
  return run_in_new_process(program.name, cache.path(), work) ? std::optional(*costs) : std::nullopt;
}

bool print_row(Program program, const Options& options) {
  if (options.tiny) {
    program.size = 1;
    program.rounds = std::min(program.rounds, Word{2});
  }
  const Word larger_size = program.size * (options.tiny ? 2 : growth);
  const std::optional<Costs> smaller = measure_in_new_process(program, program.size, options);
  const std::optional<Costs> larger = measure_in_new_process(program, larger_size, options);
  if (!smaller || !larger) return false;
  const auto cell = [&](double Costs::*cost, int decimals) {
    return fmt::format("{:.{}f} ({:.1f}x)", *larger.*cost, decimals, *larger.*cost / *smaller.*cost);
  };
  fmt::print("| {:16} | {:>11} | {:>16} | {:>16} | {:>16} | {:>12} |\n", program.name,
             fmt::format("{} to {}", program.size, larger_size), cell(&Costs::first_ms, 0),
             cell(&Costs::warm_ms, 2), cell(&Costs::source_bytes, 0), cell(&Costs::kernels, 0));
  return true;
}

}  // namespace

bool print_program_growth(const Options& options) {
  fmt::print("Each cost at the larger size, and in brackets as a multiple of that at the smaller.\n\n");
  fmt::print("| {:16} | {:>11} | {:>16} | {:>16} | {:>16} | {:>12} |\n", "Program", "Size", "First run, ms",
             "Warm, ms", "Source bytes", "Kernels");
  fmt::print("| {0:-<16} | {1:->11} | {1:->16} | {1:->16} | {1:->16} | {1:->12} |\n", "", ':');
  bool right = true;
  for (const Program& program : programs()) {
    if (options.names.empty() || std::ranges::count(options.names, program.name) > 0)
      right &= print_row(program, options);
  }
  return right;
}

}  // namespace bench
