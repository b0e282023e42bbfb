// The tables of whole workloads: beside their peers, alone, and over growing lengths.

#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <map>

#include "modes.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

std::vector<Workload> chosen(const std::vector<std::string>& names, Index n) {
  std::vector<Workload> all = workloads(n);
  if (!names.empty())
    std::erase_if(all, [&](const Workload& one) { return std::ranges::count(names, one.name) == 0; });
  return all;
}

// Runs a peer once and, if it agrees with `ours`, gives its run to `use`.
void with_checked_peer(const Platform& platform, const Peer& peer, const Workload& workload, const Data& data,
                       const Outcome& ours, const std::function<void(const Work&)>& use) {
  Setup setup(data.pointers(), platform.stream.native_handle(), platform.allocate);
  setup.keyed = [&] { return data.keyed().pointers(); };
  const Entry entry = peer.workloads.at(workload.name)(setup);
  entry.run();
  const std::string difference = disagreement(platform, ours.columns, entry.results, workload.tolerance);
  if (!difference.empty()) throw std::runtime_error("fusevec and " + peer.name + " disagree: " + difference);
  use(entry.run);
}

// fusevec's time, once the first peer that has the workload agrees with its results.
double checked_seconds(const Platform& platform, const Workload& workload, const Data& data, double budget) {
  const auto peer = std::ranges::find_if(
      platform.peers, [&](const Peer& one) { return one.workloads.contains(workload.name); });
  if (peer == platform.peers.end()) throw std::runtime_error("no peer can check it");
  with_checked_peer(platform, *peer, workload, data, workload.outcome(data), [](const Work&) {});
  return typical_seconds(
      platform, [&] { workload.run(data); }, budget);
}

// One workload's failure should not cost the figures of the others.
bool attempt(const Workload& workload, const Work& work) {
  try {
    work();
    std::fflush(stdout);
    return true;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{} FAILED: {}\n", workload.name, error.what());
    return false;
  }
}

double copy_bytes_per_second(const Platform& platform, const Data& data, double budget) {
  const std::size_t bytes = data.n * sizeof(float);
  const auto to = platform.allocate(bytes);
  const float* from = data.x.data();
  return 2.0 * static_cast<double>(bytes) /
         typical_seconds(
             platform, [&] { platform.copy(to.get(), from, bytes); }, budget);
}

double geometric_mean(const std::vector<double>& ratios) {
  double logarithms = 0;
  for (const double ratio : ratios) logarithms += std::log(ratio);
  return std::exp(logarithms / static_cast<double>(ratios.size()));
}

std::pair<std::string, double> smallest(const std::map<std::string, double>& figures) {
  return *std::ranges::min_element(figures, {}, [](const auto& figure) { return figure.second; });
}

void print_verdict(const std::map<std::string, double>& ratio_to_fastest) {
  if (ratio_to_fastest.empty()) return;
  std::vector<double> ratios;
  ratios.reserve(ratio_to_fastest.size());
  for (const auto& figure : ratio_to_fastest) ratios.push_back(figure.second);
  const auto [name, lowest] = smallest(ratio_to_fastest);
  fmt::print("\nAgainst each workload's fastest peer: geometric mean {:.2f}x, lowest {:.2f}x ({}).\n",
             geometric_mean(ratios), lowest, name);
}

}  // namespace

bool print_scoreboard(const Platform& platform, const Options& options) {
  const int log2_n = options.log2_n.value_or(platform.default_log2_n);
  const Data data(Index{1} << log2_n);
  const double bandwidth = copy_bytes_per_second(platform, data, options.budget);
  fmt::print("{}, n = 2^{}, copy {:.1f} GB/s\n", platform.stream.device().description(), log2_n,
             bandwidth / 1e9);
  fmt::print(
      "Median microseconds, and in brackets the peer's time over fusevec's, as the two take turns.\n\n");
  std::string heading = fmt::format("| {:15} | {:>10} | Of copy |", "Workload", "fusevec");
  std::string rule = fmt::format("| {:-<15} | {:->10} | {:->7} |", "", ':', ':');
  for (const Peer& peer : platform.peers) {
    heading += fmt::format(" {:>18} |", peer.name);
    rule += fmt::format(" {:->18} |", ':');
  }
  fmt::print("{}\n{}\n", heading, rule);

  bool right = true;
  std::map<std::string, std::vector<double>> ratios;
  std::map<std::string, double> ratio_to_fastest;
  for (const Workload& workload : chosen(options.names, data.n)) {
    right &= attempt(workload, [&] {
      std::map<std::string, TimesInTurns> times;
      const Outcome ours = workload.outcome(data);
      for (const Peer& peer : platform.peers) {
        if (!peer.workloads.contains(workload.name)) continue;
        with_checked_peer(platform, peer, workload, data, ours, [&](const Work& run) {
          times[peer.name] = seconds_in_turns(
              platform, [&] { workload.run(data); }, run, options.budget, peer.spin_seconds);
        });
      }
      if (times.empty()) throw std::runtime_error("no peer can check it");

      const TimesInTurns closest =
          std::ranges::min_element(times, {}, [](const auto& one) { return one.second.speed(); })->second;
      const double seconds = closest.ours;
      const double share = workload.bytes * static_cast<double>(data.n) / seconds / bandwidth;
      fmt::print("| {:15} | {:10.1f} | {:>7} |", workload.name, seconds * 1e6,
                 share > 0 ? fmt::format("{:.0f}%", 100 * share) : "");
      for (const Peer& peer : platform.peers) {
        std::string cell;
        if (const auto found = times.find(peer.name); found != times.end()) {
          ratios[peer.name].push_back(found->second.speed());
          cell = fmt::format("{:.1f} ({:.2f}x)", found->second.theirs * 1e6, found->second.speed());
        }
        fmt::print(" {:>18} |", cell);
      }
      fmt::print("\n");
      ratio_to_fastest[workload.name] = closest.speed();
    });
  }

  fmt::print("| {:15} | {:10} | {:7} |", "geometric mean", "", "");
  for (const Peer& peer : platform.peers) {
    const auto& own = ratios[peer.name];
    fmt::print(" {:>18} |", own.empty() ? "" : fmt::format("({:.2f}x)", geometric_mean(own)));
  }
  fmt::print("\n");
  print_verdict(ratio_to_fastest);
  return right;
}

bool print_alone(const Platform& platform, const Options& options) {
  const int log2_n = options.log2_n.value_or(platform.default_log2_n);
  const Data data(Index{1} << log2_n);
  fmt::print("{}, n = 2^{}\n\n", platform.stream.device().description(), log2_n);
  fmt::print("| {:15} | Microseconds |\n| {:-<15} | {:->12} |\n", "Workload", "", ':');
  bool right = true;
  for (const Workload& workload : chosen(options.names, data.n)) {
    right &= attempt(workload, [&] {
      const double seconds = checked_seconds(platform, workload, data, options.budget);
      fmt::print("| {:15} | {:12.1f} |\n", workload.name, seconds * 1e6);
    });
  }
  return right;
}

bool print_growth(const Platform& platform, const Options& options) {
  std::vector<std::string> names = options.names;
  if (names.empty()) names = {"triad", "sum", "scan", "filter", "histogram", "reduce_by_key", "sort"};
  const int last = options.log2_n.value_or(platform.growth_last_log2_n);
  fmt::print("{}\nPicoseconds for each element.\n\n| n    |", platform.stream.device().description());
  std::string rule = "| ---- |";
  for (const Workload& workload : chosen(names, 0)) {
    fmt::print(" {:>13} |", workload.name);
    rule += fmt::format(" {:->13} |", ':');
  }
  fmt::print("\n{}\n", rule);

  bool right = true;
  for (int log2_n = std::min(platform.growth_first_log2_n, last); log2_n <= last; ++log2_n) {
    const Data data(Index{1} << log2_n);
    fmt::print("| 2^{:<2} |", log2_n);
    for (const Workload& workload : chosen(names, data.n)) {
      std::string cell = "failed";
      right &= attempt(workload, [&] {
        platform.stream.device().trim();
        const double seconds = checked_seconds(platform, workload, data, options.budget);
        cell = fmt::format("{:.2f}", seconds * 1e12 / static_cast<double>(data.n));
      });
      fmt::print(" {:>13} |", cell);
    }
    fmt::print("\n");
  }
  return right;
}

}  // namespace bench
