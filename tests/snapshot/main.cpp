// snapshot GRAPHS [NAME]: prints hashes of the steps, reasons and source of the scoreboard's workloads and
// that many of the fuzzer's programs, on the default device. With a name, prints that plan and its source.

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "program.hpp"
#include "workloads.hpp"

namespace {

namespace fv = fusevec;
using fv::detail::Fields;
using fv::detail::Ref;

void record(const std::string& name, const fv::Plan& plan, std::string_view shown) {
  std::ostringstream text;
  text << plan;
  std::string source;
  for (std::size_t i = 0; i < plan.kernel_count(); ++i) source += plan.source(i);
  // Apart, so that a change of wording is told from a change of plan.
  std::string steps, reasons;
  std::istringstream lines(text.str());
  for (std::string line; std::getline(lines, line);) {
    (line.starts_with("  ends") || line.starts_with("wait:") ? reasons : steps) += line;
  }
  for (const auto& [part, words] : {std::pair{"steps", steps}, {"reasons", reasons}, {"source", source}}) {
    if (shown.empty()) fmt::print("{} {} {:016x}\n", name, part, std::hash<std::string>{}(words));
  }
  if (shown == name) fmt::print("{}{}", text.str(), source);
}

/// The plan for assigning the results to the program's inputs, which nothing else then holds.
fv::Plan plan_in_place(const Fields& results, const Fields& inputs) {
  std::vector<const Ref*> destinations(results.size());
  for (std::size_t i = 0; i < std::min(results.size(), inputs.size()); ++i) destinations[i] = &inputs[i];
  return fv::detail::explain(results, destinations);
}

void record_all(std::uint64_t graphs, std::string_view shown, bool fuse) {
  const fv::Scope scope({.fuse = fuse});
  const char* mode = fuse ? "fused" : "unfused";
  const bench::Data data(fv::Index{1} << 20, bench::Data::Contents::Unspecified);
  for (const bench::Workload& workload : bench::workloads(data.n)) {
    record(fmt::format("{}.{}", workload.name, mode), workload.plan(data), shown);
  }
  for (std::uint64_t number = 0; number < graphs; ++number) {
    const std::string name = fmt::format("graph{}.{}", number, mode);
    if (!shown.starts_with(name) && !shown.empty()) continue;
    fuzz::Program program = fuzz::random_program(1, number);
    program.length %= 1'100;  // Longer arrays only keep the host's model busy.
    const fuzz::Graph graph = fuzz::graph_of(program);
    record(name, fv::detail::explain(graph.results), shown);
    record(name + ".assigned", plan_in_place(graph.results, graph.inputs), shown);
  }
}

}  // namespace

int main(int count, char** words) {
  if (count < 2) {
    fmt::print(stderr, "usage: snapshot GRAPHS [NAME]\n");
    return 2;
  }
  for (const bool fuse : {true, false}) record_all(std::stoull(words[1]), count > 2 ? words[2] : "", fuse);
}
