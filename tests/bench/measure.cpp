#include "measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace bench {
namespace {

Index size_of(const Platform& platform, const Column& column) {
  Index size = column.size;
  if (column.counted != nullptr) platform.download(&size, column.counted, sizeof size);
  return size;
}

// Reads a column a piece at a time.
class Reader {
 public:
  static constexpr Index piece = Index{1} << 18;

  Reader(const Platform& platform, const Column& column) : platform_(platform), column_(column) {}

  const std::vector<double>& read(Index first, Index count) {
    raw_.resize(count * column_.element_bytes);
    numbers_.resize(count);
    platform_.download(raw_.data(), static_cast<const char*>(column_.data) + first * column_.element_bytes,
                       raw_.size());
    column_.widen(raw_.data(), count, numbers_.data());
    return numbers_;
  }

 private:
  const Platform& platform_;
  const Column& column_;
  std::vector<char> raw_;
  std::vector<double> numbers_;
};

/// Times warm runs, as many together as take about `wanted_seconds`.
class Sampler {
 public:
  Sampler(const Platform& platform, const Work& work, double wanted_seconds)
      : platform_(platform),
        work_(work),
        estimate_(std::max(platform.seconds(work), 1e-6)),
        runs_(std::max(1, static_cast<int>(wanted_seconds / estimate_))) {}

  /// How many samples fit in `seconds`, but at least three.
  int samples_in(double seconds, int most) const {
    return std::clamp(static_cast<int>(seconds / estimate_), 3, most);
  }

  /// Runs for `seconds`, unless one run is so long that its start hardly counts.
  void warm_up(double seconds) const {
    if (estimate_ > 10 * seconds) return;
    while (seconds > 0) seconds -= host_seconds([&] { sample(); });
  }

  double sample() const {
    const auto repeat = [&] {
      for (int i = 0; i < runs_; ++i) work_();
    };
    return platform_.seconds(repeat) / runs_;
  }

 private:
  const Platform& platform_;
  const Work& work_;
  double estimate_;
  int runs_;
};

}  // namespace

double host_seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

double typical_seconds(const Platform& platform, const Work& work, double budget) {
  constexpr int wanted_samples = 21;
  const Sampler sampler(platform, work, budget / wanted_samples);
  std::vector<double> samples(sampler.samples_in(budget, wanted_samples));
  for (double& sample : samples) sample = sampler.sample();
  return median(samples);
}

TimesInTurns seconds_in_turns(const Platform& platform, const Work& ours, const Work& theirs, double budget,
                              double warm_up_seconds) {
  constexpr int wanted_turns = 7, samples_in_turn = 3;
  const double sample_seconds = budget / (wanted_turns * samples_in_turn);
  const Sampler our_sampler(platform, ours, sample_seconds), their_sampler(platform, theirs, sample_seconds);
  std::vector<double> our_samples, their_samples;
  const auto take_turn = [&](const Sampler& sampler, std::vector<double>& samples) {
    sampler.warm_up(std::min(warm_up_seconds, 2 * budget));
    for (double spent = 0; spent < budget / wanted_turns;)
      spent += host_seconds([&] { samples.push_back(sampler.sample()); });
  };
  for (int turns = their_sampler.samples_in(wanted_turns * budget, wanted_turns); turns > 0; --turns) {
    take_turn(their_sampler, their_samples);
    take_turn(our_sampler, our_samples);
  }
  return {median(our_samples), median(their_samples)};
}

std::string disagreement(const Platform& platform, const std::vector<Column>& ours,
                         const std::vector<Column>& theirs, const Tolerance& tolerance) {
  if (ours.size() != theirs.size()) return fmt::format("{} results against {}", ours.size(), theirs.size());
  for (std::size_t column = 0; column < ours.size(); ++column) {
    const Index size = size_of(platform, ours[column]), their_size = size_of(platform, theirs[column]);
    if (size != their_size)
      return fmt::format("result {} has {} elements against {}", column, size, their_size);
    Reader our_reader(platform, ours[column]), their_reader(platform, theirs[column]);
    for (Index first = 0; first < size; first += Reader::piece) {
      const Index count = std::min(Reader::piece, size - first);
      const auto &a = our_reader.read(first, count), &b = their_reader.read(first, count);
      const auto [x, y] = std::mismatch(a.begin(), a.end(), b.begin(), [&](double our, double their) {
        return std::abs(our - their) <= tolerance.relative * std::abs(their) + tolerance.absolute;
      });
      if (x != a.end()) {
        return fmt::format("result {} has {} against {} at position {}", column, *x, *y,
                           first + (x - a.begin()));
      }
    }
  }
  return {};
}

}  // namespace bench
