#pragma once

// A node under construction.

#include <memory>
#include <string>
#include <string_view>

#include "graph/node.hpp"

namespace fusevec::graph {

class Trace;

using Draft = std::unique_ptr<Node>;

/// A single value that may be anything of its type.
Draft draft(Kind kind, Type type, Fields operands = {});
Draft draft_array(Kind kind, Type type, const Length& length, Fields operands = {});
Draft draft_copy(const Node& original);
/// The node itself if nothing else holds it, and otherwise a copy.
Draft redraft(Ref original);

/// Makes `fresh` an array if `operand` is one, checks its length against those seen so far, and takes
/// its shape. Broadcasting is up to the caller.
void walk_with(Node& fresh, const Ref& operand, std::string_view name);

/// Works out the node's place and traces, and makes it immutable.
Ref finish(Draft fresh, std::string_view name, const Trace* closes = nullptr);
/// Throws the ValueError for operands on different devices.
[[noreturn]] void refuse_two_places(std::string_view name, const Place& a, const Place& b);

/// How messages write `name`, which may come from the operation table.
std::string display_name(std::string_view name);
/// As the `operation` of a node, it has plans show only its last operand.
inline constexpr std::string_view last_operand_alone = "its last operand";

/// Moves its arguments into a list, where a braced list would copy them.
template <class... Refs>
Fields fields_of(Refs... refs) {
  Fields fields;
  fields.reserve(sizeof...(refs));
  (fields.push_back(std::move(refs)), ...);
  return fields;
}

}  // namespace fusevec::graph
