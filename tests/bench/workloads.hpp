#pragma once

#include <any>
#include <functional>
#include <string>
#include <vector>

#include "data.hpp"
#include "measure.hpp"

namespace bench {

/// fusevec's results, and the vectors that hold them.
struct Outcome {
  std::vector<Column> columns;
  std::vector<std::any> owners;
};

/// One row of the scoreboard, as a user of fusevec would write it.
struct Workload {
  std::string name;
  double bytes;  ///< The least traffic for each element; 0 where memory is not the limit.
  Tolerance tolerance;
  std::function<void(const Data&)> run;  ///< Builds the expression and evaluates it.
  std::function<Outcome(const Data&)> outcome;
  std::function<fv::Plan(const Data&)> plan;
};

/// `n` sets the tolerances and the shapes of the matrices.
std::vector<Workload> workloads(Index n);

/// The text of each kernel, and of each part of one.
std::vector<std::string> sources_of(const fv::Plan& plan);

}  // namespace bench
