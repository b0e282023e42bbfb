#pragma once

// Each mode prints a Markdown table, and returns whether all of its results were right.

#include <optional>
#include <string>
#include <vector>

#include "platform.hpp"

namespace bench {

struct Options {
  std::optional<int> log2_n;
  double budget = 0.2;  ///< Seconds of samples for each figure.
  bool tiny = false;    ///< Programs of sizes 1 and 2.
  std::vector<std::string> names;
};

bool print_scoreboard(const Platform& platform, const Options& options);
/// fusevec's times alone, with its results still checked.
bool print_alone(const Platform& platform, const Options& options);
bool print_growth(const Platform& platform, const Options& options);
bool print_overhead(const Platform& platform, const Options& options);

// These fork, so no device may have been used yet.
bool print_first_evaluations();
bool print_program_growth(const Options& options);

}  // namespace bench
