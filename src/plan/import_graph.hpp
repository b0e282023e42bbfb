#pragma once

#include "plan/program.hpp"

namespace fusevec::plan {

/// Makes a term of each node, merges equal ones, and gives every array its domain.
Program import_graph(const graph::Signature& signature, std::span<const graph::Node* const> notes = {});

}  // namespace fusevec::plan
