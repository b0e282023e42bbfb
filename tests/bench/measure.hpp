#pragma once

// Checking and timing.

#include <string>
#include <vector>

#include "platform.hpp"

namespace bench {

/// Two results agree if they differ by at most `relative` times their size, plus `absolute`.
struct Tolerance {
  double relative = 0, absolute = 0;
};

double host_seconds(const Work& work);
double median(std::vector<double> samples);

/// The median time of one warm run, from samples that take about `budget` seconds in all.
double typical_seconds(const Platform& platform, const Work& work, double budget);

struct TimesInTurns {
  double ours, theirs;

  double speed() const { return theirs / ours; }
};
/// The same for two that take turns, so that a change in the machine's speed meets both.
TimesInTurns seconds_in_turns(const Platform& platform, const Work& ours, const Work& theirs, double budget,
                              double warm_up_seconds);

/// Where two lists of results first disagree, or nothing.
std::string disagreement(const Platform& platform, const std::vector<Column>& ours,
                         const std::vector<Column>& theirs, const Tolerance& tolerance);

}  // namespace bench
