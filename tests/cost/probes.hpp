#pragma once

#include <string>
#include <vector>

#include "data.hpp"

namespace cost {

struct Probe {
  std::string name;
  fusevec::Plan plan;
};

/// The kinds of kernel that the scoreboard does not have.
std::vector<Probe> probes(const bench::Data& data);

}  // namespace cost
