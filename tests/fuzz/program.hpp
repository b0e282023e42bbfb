#pragma once

// A random program, and the checks of its results.

#include <optional>

#include "array.hpp"

namespace fuzz {

struct Program {
  Index length = 0;                  ///< Of most of its stored arrays.
  std::vector<std::uint64_t> steps;  ///< A seed for each.
  Index width = 0;                   ///< Unless zero, a last step has about this many results or fields.
  std::uint64_t wide_step = 0;
};

struct Setting {
  fv::Device device;
  bool fuse = true;
  bool executes = true;  ///< Otherwise it only plans.
};

struct Failure {
  std::string what;
  std::string listing;
};

/// A program's expressions, and an input of the same type for as many of their fields as have one.
struct Graph {
  Fields results, inputs;
};

Graph graph_of(const Program& program);
Program random_program(std::uint64_t seed, std::uint64_t number);
/// `trace` prints the program before it runs, for when that crashes or hangs.
std::optional<Failure> check(const Program& program, const Setting& setting, bool trace);
/// The failure of the smallest program found that still fails.
Failure shrink(Program program, const Setting& setting, Failure failure);

}  // namespace fuzz
