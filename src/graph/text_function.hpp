#pragma once

#include <string>
#include <vector>

#include "graph/type.hpp"

namespace fusevec::graph {

/// A pure function that a user wrote as CUDA C++. Its names are checked identifiers.
struct TextFunction {
  struct Parameter {
    std::string name;
    Type type = Type::Bool;
    bool span = false;

    bool operator==(const Parameter&) const = default;
  };

  std::vector<Parameter> parameters;
  Type result = Type::Bool;
  std::string body;
  std::string preamble;

  bool operator==(const TextFunction&) const = default;
};

}  // namespace fusevec::graph
