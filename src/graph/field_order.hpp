#pragma once

// Recognises a comparator that goes by the fields of its records, one after another and each in either
// direction, however it is spelled. Likewise an operator that picks one of its operands that way.

#include <optional>

#include "graph/node.hpp"

namespace fusevec::graph {

struct FieldOrder {
  struct Step {
    std::size_t field;
    bool descending;
  };

  std::vector<Step> steps;
  bool holds_for_ties = false;
};

/// The order in which `a` comes before `b` just where `verdict` holds. Both are Parameters.
std::optional<FieldOrder> recognise_order(const Ref& verdict, const Fields& a, const Fields& b);

/// The order in which `a` comes before `b` just where `picked` has its fields, and those of `b` elsewhere.
/// Null fields of `picked` are left out.
std::optional<FieldOrder> recognise_pick(const Fields& picked, const Fields& a, const Fields& b);

}  // namespace fusevec::graph
